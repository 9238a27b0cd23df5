-- One row per spelling, in the columns that have few.
select
    slot,
    value,
    n
from {spellings}
where slot in (select slot from {spellings} group by slot having count(*) <= {most})
