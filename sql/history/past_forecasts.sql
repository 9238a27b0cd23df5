-- One row per earlier forecast of a series that this run has. Series and periods are numbered anew
-- in each run, so they are matched by their values.
insert into past_forecasts by name
with matched as (
    select
        was._series as earlier_series,
        -- Two series can have one name, as a / b with c, and a with b / c.
        if(count(*) over (partition by was._name) = 1, was._name, null) as earlier_name,
        now._series,
        now._name
    from earlier.series as was
    inner join warehouse.main.series as now on {same_series}
),

last_run as (
    select
        run_info.run,
        periods.{time} as origin
    from earlier.run_info, earlier.forecast_info, earlier.periods
    where periods._period = forecast_info.origin
),

-- Of the runs that had the same origin, the last one counts.
made as (
    select last_run.*, step, time, prediction, low, high, baseline, scale, matched._series, _name
    from last_run, earlier.forecasts
    inner join matched on forecasts._series = matched.earlier_series
    union all
    select run, origin, step, time, prediction, low, high, baseline, scale, _series, _name
    from earlier.past_forecasts as past
    inner join matched on past.series = matched.earlier_name
    where past.origin != (select origin from last_run)
),

kept as (
    select run
    from made
    group by run
    window newest as (order by run desc)
    qualify
        row_number() over newest = 1
        or (row_number() over newest <= {most_origins} and sum(count(*)) over newest <= {most_rows})
)

select
    made.* exclude (_series, _name),
    made._name as series,
    observations.{target} as actual
from made
semi join kept using (run)
left join warehouse.main.periods on made.time::{time_type} = periods.{time}
left join warehouse.main.observations
    on made._series = observations._series and periods._period = observations._period
order by made.run, made._series, made.step
