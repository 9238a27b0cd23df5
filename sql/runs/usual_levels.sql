-- One row per common value of a column, commonest first.
select given.{column}::varchar as level
from {sample} as given
where given.{column} is not null
group by given.{column}
having count(*) >= 3
order by count(*) desc, given.{column}
limit 10
