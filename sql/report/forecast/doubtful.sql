-- One row per running series that missed by far more than is usual for its size after the last
-- origin, by how much more.
with errors as (
    select
        _series,
        count(*) as tested,
        avg(actual) as actual,
        avg(predicted) as predicted,
        avg(abs(actual)) as size,
        avg(abs(predicted - actual)) as miss,
        avg(abs(baseline - actual)) as naive_miss,
        avg((actual between low and high)::integer) as covered
    from ({paired})
    where part = 'holdout'
    group by _series
),

judged as (
    select *, size * coalesce(sum(tested * miss) over () / nullif(sum(tested * size) over (), 0), 0) as usual_miss
    from errors
)

select {keys} as keys, judged.*, count(*) over () as doubtful
from judged
inner join series using (_series)
where _live and judged.miss > {ratio} * judged.usual_miss + 1e-9 * judged.size and judged.tested >= {fewest}
order by judged.tested * (judged.miss - judged.usual_miss) desc, _series
limit {most}
