-- One row per forecast and earlier row of its series, within a step's window. Joining on one
-- computed key keeps DuckDB from pairing by series first, which would make every pair.
with pairs as (
    select
        cases._row,
        places.*,
        (cases._series::bigint << 32) + cases._origin - places._lag + places._step as _key
    from {cases} as cases
    inner join {places} as places on cases._step = places._step
),

earlier as (
    select
        (observations._series::bigint << 32) + observations._period as _key,
        {columns}
    from {schema}.observations
    inner join {schema}.series using (_series)
    inner join {schema}.periods using (_period)
    where
        observations._series between {first_series} and {last_series}
        and observations._period between {first_period} and {last_period}
)

select
    pairs.* exclude (_key),
    earlier.* exclude (_key)
from pairs
inner join earlier using (_key)
