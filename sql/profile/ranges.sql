-- One row per numeric or date column: its range, and a round width for its histogram's bars.
with ranges as (
    select
        slot,
        count(*) as present,
        min(value) as minimum,
        max(value) as maximum,
        bool_and(value = floor(value)) as whole,
        -- Dividing first keeps the widest range of doubles finite.
        maximum / {bars} - minimum / {bars} as exact_width
    from ({cells})
    where isfinite(value)
    group by slot
),

magnitudes as (
    select
        *,
        if(exact_width > 1e-300, exact_width, 1) * greatest(1, {bars} / 3 / sqrt(present)) as needed,
        pow(10, floor(log10(needed))) as power
    from ranges
)

select
    slot,
    present,
    minimum,
    maximum,
    whole,
    greatest(
        power * list_min(list_filter([1, 2, 5, 10], lambda step: step >= needed / power - 1e-9)),
        whole::integer
    ) as width
from magnitudes
