-- One row per row to predict, with its series and time as they were given.
select
    asked._row as _request,
    series._series,
    (asked._tick - {first})::integer as _period,
    {columns}
from {asked} as asked
inner join {given} as given on asked._row = given._row
left join {schema}.series as series on {same_series}
order by _request
