-- One row per passenger: eight small whole numbers. Each bin includes its upper edge.
select
    _row,
    Pclass,
    Sex,
    Embarked,
    FamilySize,
    (FamilySize = 1)::integer as IsAlone,
    Title,
    case
        when Age <= youngest + age_step then 0
        when Age <= youngest + 2 * age_step then 1
        when Age <= youngest + 3 * age_step then 2
        when Age <= youngest + 4 * age_step then 3
        else 4
    end as Agebin,
    case
        when Fare <= fare_low then 0
        when Fare <= fare_middle then 1
        when Fare <= fare_high then 2
        else 3
    end as Farebin
from filled
cross join bin_edges
