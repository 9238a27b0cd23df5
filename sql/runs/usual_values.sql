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
            else quantile_disc(value, $shares)
        end
    ) as {column}
    from present
)

select distinct
    points.{column}::varchar,
    {number}
from points
order by 2
