-- One row per scored holdout row: the chosen model's error, and the values to group rows by.
select
    {error} as error,
    p.weight,
    {half} % 2 = 0 as searched,
    {aspects}
from predictions as p
inner join source as s on p._row = s._row
{features}
where p.model = (select model from run_info)
order by p._row
