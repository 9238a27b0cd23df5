-- A line's outer ends are drawn in, unless that would leave one of its pieces no width.
select
    stored.* replace (
        if(
            limits.lowest > stored.low
            and limits.lowest < coalesce(lead(stored.low) over bends, least(stored.high, limits.highest)),
            limits.lowest,
            stored.low
        ) as low,
        if(
            limits.highest < stored.high
            and limits.highest > greatest(max(stored.low) over line, limits.lowest),
            limits.highest,
            stored.high
        ) as high
    )
from coefficients as stored
left join {limits} as limits (name, hidden, lowest, highest, common) on stored.feature = limits.name
where
    not coalesce(limits.hidden and not stored.is_category, false)
    and coalesce(list_contains(limits.common, stored.level), true)
window
    line as (partition by stored.model, stored.feature, stored.output, stored.kind),
    bends as (line order by stored.low, stored.term)
