-- The holdout in equal spans of time.
{chosen},

timed as (
    select
        chosen.*,
        {time} as moment,
        (moment - min(moment) over ()) / (max(moment) over () - min(moment) over ()) as elapsed
    from chosen
    inner join source on chosen._row = source._row
    where isfinite(moment)
)

select
    avg(moment) as moment,
    weighted_avg(actual, weight) as actual,
    weighted_avg(predicted, weight) as predicted,
    weighted_avg(abs(timed.predicted - timed.actual), weight) as mae
from timed
group by least(floor({spans} * elapsed), {spans} - 1)
order by 1
