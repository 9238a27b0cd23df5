-- One row per row asked for that has a forecast, with all that is known of it ahead of time.
select
    requests._request as _row,
    made._case,
    made.step as _step,
    made.prediction,
    made.low as prediction_low,
    made.high as prediction_high,
    {columns}
from {schema}.requests
inner join {made} as made using (_series, _period)
inner join {schema}.series using (_series)
inner join {schema}.periods using (_period)
left join {schema}.observations using (_series, _period)
where made.prediction is not null
