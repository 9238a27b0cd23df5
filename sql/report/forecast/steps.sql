-- One row per run of {width} steps: the average miss over all backtests.
select
    min(step) as first,
    max(step) as last,
    count(*) as forecasts,
    count(distinct _period - step) as origins,
    avg(abs(predicted - actual)) as miss,
    avg(abs(baseline - actual)) as naive_miss
from ({paired})
group by (step - 1) // {width}
having count(*) >= {fewest}
order by first
