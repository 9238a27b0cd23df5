-- One row per forecast of one earlier run whose outcome is now known.
select
    dense_rank() over (order by past.series) as series,
    past.step::bigint as step,
    past.actual,
    past.prediction,
    past.baseline,
    past.scale
from past_forecasts as past
where past.run = $run and past.actual is not null and past.prediction is not null
order by all
