-- One row per period: the total of the series with an outcome, and its forecast from the latest
-- origin before it. An origin with far fewer series than the last, as in a sample, is left out.
with total as (
    select *, max(series_count) over (partition by origin) as most
    from subtotals
    where name is null and part != 'future'
)

select
    _period as period,
    _period - step as origin,
    part = 'holdout' as held,
    series_count as series,
    actual,
    predicted,
    baseline,
    low,
    high
from total
where
    _period >= {first}
    and series_count >= {fewest}
    and most > 0.6 * (select max(most) from total where part = 'holdout')
qualify step = min(step) over (partition by _period)
order by period
