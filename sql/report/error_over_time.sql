-- The holdout in equal spans of time. For classes, an outcome is 1 in the positive class.
{chosen},

measured as (
    select
        _row,
        weight,
        {actual} as outcome,
        {predicted} as expected,
        {error} as error
    from chosen
),

placed as (
    select measured.*, {time} as moment
    from measured
    inner join source on measured._row = source._row
),

timed as (
    select
        *,
        (moment - min(moment) over ()) / (max(moment) over () - min(moment) over ()) as elapsed
    from placed
    where isfinite(moment)
)

select
    avg(moment) as moment,
    weighted_avg(outcome, weight) as outcome,
    weighted_avg(expected, weight) as expected,
    weighted_avg(error, weight) as error
from timed
group by least(floor({spans} * elapsed), {spans} - 1)
having count(*) >= {fewest}
order by 1
