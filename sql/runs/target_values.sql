-- One row per value of the target, in order, with its count.
select
    source.{column}::varchar as label,
    count(*) as rows
from source
where {usable}
group by source.{column}
order by source.{column}
