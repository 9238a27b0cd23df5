-- One row per value of a known column, or per band of a number with many.
with valued as (
    select
        {column} as known,
        _adds,
        _predicted
    from explained
    inner join observations using (_series, _period)
    inner join periods using (_period)
),

banded as (
    select
        *,
        {is_number} and known is not null and count(distinct known) over () > {bands} as is_band,
        if(is_band, least(floor({bands} * percent_rank() over (partition by known is null order by known)), {bands} - 1), null) as band
    from valued
),

grouped as (
    select
        if(is_band, null, known::varchar) as value,
        min(if({is_number}, try_cast(known::varchar as double), null)) as lowest,
        max(if({is_number}, try_cast(known::varchar as double), null)) as highest,
        count(*) as "rows",
        avg(_predicted) as predicted,
        avg(_adds) as adds
    from banded
    group by value, band
    order by "rows" desc, value
    limit {most}
)

from grouped
order by lowest, "rows" desc, value
