-- One row per period: what happened, and then the forecast. In a total, a running series' unknown
-- value counts as its average, unless such values would make up too much of it.
with shown as (
    select _series, _period, {target} as amount, avg({target}) over (partition by _series) as usual
    from observations
    where _period between {first} and {origin} and {which}
),

lives as (
    select _first, if(_live, {origin}, _last) as _last, count(*) as series, sum(usual) as usual, sum(abs(usual)) as size
    from series
    inner join (select distinct _series, usual from shown where usual is not null) using (_series)
    group by all
),

running as (
    select _period, sum(series) as series, sum(usual) as usual, sum(size) as size
    from periods
    inner join lives on _period between _first and _last
    where _expected and _period >= {first}
    group by _period
),

known as (
    select _period, count(*) as series, sum(amount) as amount, sum(usual) as usual, sum(abs(usual)) as size
    from shown
    where amount is not null
    group by _period
    having count(*) >= {fewest}
)

select
    _period as period,
    running.series,
    running.series - known.series as unknown,
    if(known.size >= {known_share} * running.size, amount + (running.usual - known.usual), null) as actual,
    null::double as predicted,
    null::double as low,
    null::double as high
from running
left join known using (_period)
union all
select _period, series_count, 0, null, predicted, low, high
from ({ahead})
where series_count >= {fewest} and predicted is not null
order by period
