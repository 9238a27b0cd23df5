-- One row per live series and future period that can have a row.
with steps as (
    select
        _period,
        {time} as _time
    from {schema}.periods
    where _period > {origin} and _expected
)

select
    row_number() over (order by _series, _period) - 1 as _request,
    _series,
    _period,
    {columns}
from {schema}.series as series
cross join steps
where _live
order by _request
