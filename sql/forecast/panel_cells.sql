-- One row per series and period that these rows have, from the series' first value on.
select
    series._series,
    (given._tick - {first})::integer as _period,
    {values}
from {rows} as given
inner join {schema}.series as series on {same_series}
where given._tick - {first} >= series._first
{grouping}
