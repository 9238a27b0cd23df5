-- One row per point on a column's axis: all its values if they are few, or else its quantiles.
with present as (
    select {column} as value
    from {sample}
    where isfinite({number})
),

points as (
    select unnest(
        case
            when count(distinct value) <= 24 then list(distinct value)
            when len(list_distinct(quantile_disc(value, $shares))) > 6
                then quantile_disc(value, $shares)
            -- One value, such as 0, fills most rows.
            else list_append(quantile_disc(distinct value, $shares), quantile_disc(value, 0.5))
        end
    ) as {column}
    from present
)

select distinct
    points.{column}::varchar,
    {number}
from points
order by 2
