-- One row per column and bar, with the sums that give the column's mean and skew.
-- Bar -1 and the one after `last_bar` take all that overflows.
-- `place` runs from 0 at the column's minimum to 1 at its maximum, so its powers can't overflow.
select
    slot,
    bar,
    count(*) as "rows",
    sum(weight) as weight,
    sum(weight * place) as first_power,
    sum(weight * place * place) as second_power,
    sum(weight * place * place * place) as third_power
from (
    select
        slot,
        weight,
        -- The nudge keeps 0.3 / 0.1, which is 2.999..., in the bar that starts at 0.3.
        least(greatest(floor(value / width - first_bar + 1e-9), -1), last_bar + 1)::integer as bar,
        (value / 2 - minimum / 2) / half_range as place
    from ({cells})
    inner join (values {grids}) as grids (slot, width, first_bar, last_bar, minimum, half_range)
        using (slot)
    where isfinite(value)
)
group by slot, bar
order by slot, bar
