-- One row per column that is neither a number nor a date: how full and how varied it is.
select
    slot,
    count(value) as present,
    approx_count_distinct(value) as variety
from ({cells})
group by slot
