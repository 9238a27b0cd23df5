-- One row per series with a value up to the origin. _written has a bit for each period with a row,
-- and _valued for each with a value, so that gaps and repeats show without sorting the rows.
with counted as (
    select
        {keys}
        {values}
        [{changes}]::boolean[] as _changes,
        (min(_tick) filter (_amount is not null) - {first})::integer as _first,
        (max(_tick) filter (_amount is not null) - {first})::integer as _last,
        bitstring_agg(_tick - {first}, 0, {origin} - {first}) as _written,
        bitstring_agg(_tick - {first}, 0, {origin} - {first}) filter (_amount is not null) as _valued,
        count(*) as _rows,
        min(_amount) / greatest(avg(_amount), 1e-300) as _floor
    from {rows}
    where _tick between {first} and {origin}
    group by all
    having count(_amount) > 0
)

select
    (row_number() over ({order}) - 1)::integer as _series,
    {name} as _name,
    *,
    length(replace((_written::varchar)[_first + 1:_last + 1], '0', '')) as _present,
    _rows > bit_count(_written) as _repeats
from counted
