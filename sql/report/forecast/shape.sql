-- One row per place in a cycle, and half of the periods read: how far values lie from the average
-- of the cycle around them. So neither a trend, nor a series that starts or ends, makes a shape.
with recent as (
    select _series, _period, {target} as amount
    from observations
    where _period between {first} and {origin} and {target} is not null and _series in (
        select _series from forecasts group by _series order by sum(abs(prediction)) desc, _series limit {most}
    )
),

levelled as (
    select
        *,
        (
            avg(amount) over (in_order range between {before} preceding and {after} following)
            + avg(amount) over (in_order range between {after} preceding and {before} following)
        ) / 2 as level
    from recent
    window in_order as (partition by _series order by _period)
),

whole as (
    select levelled.*, {part}(periods.{time}) as place
    from levelled
    inner join (select _series, _first, _last from series) using (_series)
    inner join periods using (_period)
    where _period between greatest(_first, {first}) + {before} and _last - {before}
)

select
    place,
    _period > (select (min(_period) + max(_period)) / 2 from whole) as later,
    min(_period) as first,
    max(_period) as last,
    count(*) as "values",
    avg(amount - level) as above,
    avg(level) as level,
    min(amount) < 0 as negative
from whole
group by all
having count(*) >= {fewest}
order by later, place
