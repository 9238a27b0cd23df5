-- Past forecasts to learn from: about $wanted, each of a value at a random step, recent ones favoured.
with known as (
    select
        _series,
        _period,
        {target} as value,
        exp($recency * (_period / ($origin + 1) - 1)) as weight
    from {schema}.observations
    where {target} is not null and _period <= $origin
),

drawn as (
    select
        _series,
        _period,
        1 + (hash(_series, _period, copy, $seed) % least($horizon, greatest(_period - _first, 1)))::int as _step,
        _first,
        value
    from known
    inner join {schema}.series using (_series)
    cross join range($copies) as copies (copy)
    where hash(copy, $seed, _period, _series, 1) / 2 ** 64 < weight * $wanted / $copies / (select sum(weight) from known)
)

select distinct
    _series,
    _period - _step as _origin,
    _step,
    value
from drawn
where _period - _step - _first >= $least_history - 1
order by all
