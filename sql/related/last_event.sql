-- One row: the last {grain} of the label's events, and the events up to then that follow the last
-- silence of a whole window. Rare events have long gaps, so every table must have been silent.
with every_table as (
    select date_trunc('{grain}', moment) as moment, count(*) as events, bool_or(is_own) as is_own
    from ({times})
    where isfinite(moment)
    group by all
),

counted as (
    from every_table where moment <= (select max(moment) from every_table where is_own)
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
