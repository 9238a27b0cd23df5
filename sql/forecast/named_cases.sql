-- One row per forecast in `made`, with the names of its series and its periods.
select
    made.*,
    series._name as series,
    periods.{time} as time,
    origins.{time} as origin,
    if(origins._period = $last, 'holdout', 'validation') as part
from made
inner join series on made._series = series._series
inner join periods on made._period = periods._period
inner join periods as origins on made._period - made.step = origins._period
order by origins._period, made._series, made.step
