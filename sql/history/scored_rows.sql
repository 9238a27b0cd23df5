-- One row per row that the chosen model was scored on, with its outputs.
select
    scored._row,
    {actual} as actual,
    scored.weight,
    dense_rank() over (order by source.{unit}) as unit,
    {outputs}
from {table} as scored
inner join source on scored._row = source._row
where scored.model = (select model from run_info)
order by scored._row
