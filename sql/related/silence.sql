-- One row: a table's last day, and the rows whose moment is longer after it than it is ever silent.
with days as (
    select distinct {time}::date as day from {events} where isfinite({time}) order by day desc limit $days
),

usual as (
    select max(day) as last_day, greatest($least, $times * max(gap)) as silence
    from (select day, day - lag(day) over (order by day) as gap from days)
)

select
    (select last_day from usual),
    count(*),
    max({moment})
from {rows}
where {moment}::date - (select last_day from usual) > (select silence from usual)
