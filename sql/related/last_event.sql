-- One row: the last event's {grain}, and the events that follow the last silence of a whole window.
with counted as (
    select date_trunc('{grain}', {time}) as moment, count(*) as events
    from {events}
    where isfinite({time})
    group by all
),

resumed as (
    select max(moment) as moment
    from (from counted qualify moment > lag(moment) over (order by moment) + {within})
)

select
    max(counted.moment),
    sum(events),
    any_value(resumed.moment),
    sum(events) filter (counted.moment >= resumed.moment)
from counted, resumed
