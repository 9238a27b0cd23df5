-- One row per group of series, largest first: its forecasts added up, the same series' values
-- {lag} periods earlier, and the errors of its sums after the last origin.
with past as (
    select _series, _period + {lag} as _period, {target} as past
    from observations
    where _period between {origin} + 1 - {lag} and {origin}
),

ahead as (
    select
        {id} as id,
        any_value({keys}) as keys,
        count(*) over () as groups,
        count(*) as forecasts,
        sum(made.prediction) as predicted,
        sum(abs(made.prediction)) as size,
        count(past.past) as paired,
        sum(made.prediction) filter (past.past is not null) as paired_predicted,
        sum(past.past) as paired_past,
        least(min(past.past), sum(made.prediction)) < 0 as negative
    from forecasts as made
    inner join series using (_series)
    left join past using (_series, _period)
    where made.prediction is not null
    group by 1
    order by sum(abs(made.prediction)) desc, 1
    limit {most}
),

errors as (
    select
        id,
        sum(abs(predicted - actual)) / nullif(sum(abs(actual)), 0) as miss,
        sum(abs(baseline - actual)) / nullif(sum(abs(actual)), 0) as naive_miss,
        sum(predicted - actual) / nullif(sum(abs(actual)), 0) as bias,
        avg((actual between low and high)::integer) as covered
    from ({tested})
    group by id
    having sum(series_count) >= {fewest}
)

select ahead.*, errors.* exclude (id)
from ahead
left join errors on ahead.id is not distinct from errors.id
where forecasts >= {fewest}
order by size desc, ahead.id
