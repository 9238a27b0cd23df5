-- One row per period that has a value of the target.
select
    _tick as tick,
    count(*) as rows,
    sum(_amount) as total,
    min(_amount) as least,
    count(*) filter (_amount = 0) as zeros,
    count(*) filter (_amount = 1) as ones,
    bool_and(_amount = floor(_amount)) as whole,
    min(_moment) as earliest,
    max(_moment) as latest
from {rows}
where _amount is not null and _tick is not null
group by _tick
order by _tick
