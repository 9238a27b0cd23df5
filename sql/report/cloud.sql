-- Points merged on a grid, so that the chart's size doesn't grow with the rows.
with points as (
    select
        *,
        (x - min(x) over ()) / (max(x) over () - min(x) over ()) as across,
        (y - min(y) over ()) / (max(y) over () - min(y) over ()) as up
    from ({points})
    where isfinite(x) and isfinite(y)
)

select avg(x) as x, avg(y) as y, sum(weight) as weight
from points
group by round(64 * across), round(44 * up)
order by 1, 2
