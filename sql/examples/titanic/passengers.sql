-- One row per passenger, with text turned into codes.
with titled as (
    select
        *,
        split_part(split_part(Name, '.', 1), ' ', -1) as word_before_stop
    from source
)

select
    _row,
    Pclass,
    Age,
    Fare,
    case Sex when 'male' then 0 when 'female' then 1 end as Sex,
    case coalesce(Embarked, 'S') when 'S' then 0 when 'C' then 1 when 'Q' then 2 end as Embarked,
    SibSp + Parch + 1 as FamilySize,
    case word_before_stop
        when 'Mr' then 0
        when 'Miss' then 1
        when 'Mrs' then 2
        when 'Master' then 3
        else 4
    end as Title
from titled
