-- One row per forecast, with what is known of its period ahead of time.
select
    cases._row,
    cases._step,
    {columns}
from {cases} as cases
inner join {schema}.series using (_series)
inner join {schema}.periods on cases._origin + cases._step = periods._period
left join (
    from {schema}.observations where {has_known} and _series between {first_series} and {last_series}
) as observations
    on cases._series = observations._series and periods._period = observations._period
