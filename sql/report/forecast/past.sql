-- One row per earlier run whose forecasts have outcomes, newest first.
select
    run,
    any_value(history.started) as started,
    any_value(periods._period) as origin,
    count(*) as outcomes,
    max(step) as steps,
    avg(abs(prediction - actual)) as miss,
    avg(abs(past.baseline - actual)) as naive_miss,
    sum(prediction - actual) / nullif(sum(abs(actual)), 0) as bias,
    avg((actual between past.low and past.high)::integer) as covered
from past_forecasts as past
left join (select run, started from history) as history using (run)
left join (select _period, {time} as origin from periods) as periods using (origin)
where actual is not null and prediction is not null
group by run
having count(*) >= {fewest}
order by run desc
limit {most}
