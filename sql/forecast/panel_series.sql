-- One row per series. It has ended if it has no later rows, and has been silent for longer than the
-- grace and for over three times its own longest gap. So a slow seller is live.
with judged as (
    select
        *,
        {origin} - _last <= {grace}
        or contains(trim(_valued::varchar, '0'), repeat('0', ({origin} - _last + 2) // 3))
        or exists (from ({future}) as future where {same_series}) as _live
    from {census} as census
)

select
    _series,
    _name,
    _first,
    if(_live and {is_zero}, {origin}, _last)::integer as _last,
    _live
    {columns}
from judged
order by _series
