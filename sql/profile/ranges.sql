-- One row per numeric or date column: its range, and a round width for its histogram's bars.
-- Quartiles are of the different values, so that neither a mass of zeros nor a code can move them.
with quartiles as (
    select
        slot,
        quantile_disc(value, 0.25) as lower_quartile,
        quantile_disc(value, 0.75) as upper_quartile,
        {fence} * (upper_quartile - lower_quartile) as reach
    from (select distinct slot, value from ({cells}) where hash(_row) % {stride} = 0)
    where isfinite(value)
    group by slot
),

fenced as (
    select
        slot,
        value,
        coalesce(
            reach = 0 or value between lower_quartile - reach and upper_quartile + reach, true
        ) as is_drawn
    from ({cells})
    left join quartiles using (slot)
    where isfinite(value)
),

ranges as (
    select
        slot,
        count(*) as present,
        min(value) as minimum,
        max(value) as maximum,
        min(value) filter (where is_drawn) as least_drawn,
        max(value) filter (where is_drawn) as greatest_drawn,
        bool_and(value = floor(value)) as whole,
        -- Dividing first keeps the widest range of doubles finite.
        greatest_drawn / {bars} - least_drawn / {bars} as exact_width
    from fenced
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
    least_drawn,
    greatest_drawn,
    whole,
    greatest(
        power * list_min(list_filter([1, 2, 5, 10], lambda step: step >= needed / power - 1e-9)),
        whole::integer
    ) as width
from magnitudes
