-- One row per passenger, with a blank age or fare filled in.
select
    _row,
    Pclass,
    Sex,
    Embarked,
    FamilySize,
    Title,
    coalesce(Age, usual_age) as Age,
    coalesce(Fare, usual_fare) as Fare
from passengers
left join age_by_title using (Title)
left join fare_by_class using (Pclass)
