-- One row per series and period to forecast.
select
    _series,
    _period
from {schema}.series
cross join {schema}.periods
where _live and _expected and _period > $origin
union
select
    _series,
    _period
from {schema}.requests
semi join {schema}.series using (_series)
semi join (from {schema}.periods where _period > $origin) using (_period)
order by all
