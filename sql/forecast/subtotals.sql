-- One row per origin, step and value of a series column, for its {most} largest values; or the total.
insert into subtotals by name
with made as (
    select
        ours.part, ours.origin, ours.step, ours.time, ours._series, ours._period, ours.actual, ours.predicted,
        naive.predicted as baseline
    from (from backtests where model = $model) as ours
    inner join (from backtests where model = $baseline) as naive using (origin, _series, _period)
    union all
    select 'future', (select {time} from periods where _period = $origin), step, time, _series, _period, null, prediction, baseline
    from forecasts
    where prediction is not null
),

grouped as (
    select
        made.*,
        {value} as value
    from made
    inner join series using (_series)
),

largest as (
    select value
    from grouped
    group by value
    order by sum(abs(predicted)) filter (part = 'future') desc nulls last, value
    limit {most}
)

select
    $name as name,
    grouped.value,
    part,
    origin,
    step,
    time,
    _period,
    sum(actual) as actual,
    sum(predicted) as predicted,
    sum(baseline) as baseline,
    count(*) as series_count
from grouped
semi join largest on grouped.value is not distinct from largest.value
group by all
order by grouped.value, origin, step
