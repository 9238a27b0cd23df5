-- One row per step and earlier period that a step of SQL can read.
with places as (
    select
        _step,
        _step + back as _lag,
        {age} as _age
    from range(1, {horizon} + 1) as steps (_step)
    cross join range({last} + 1) as backs (back)
)

from places
where {window}
