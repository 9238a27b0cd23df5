-- Points that each stand for {fewest} rows or more: the means of rows that are next to each other in x.
with points as (
    select
        *,
        row_number() over (order by x) - 1 as place,
        count(*) over () as total,
        least(total // {fewest}, 200) as crowds
    from ({points})
    where isfinite(x) and isfinite(y) and weight > 0
)

select weighted_avg(x, weight) as x, weighted_avg(y, weight) as y, sum(weight) as weight
from points
where crowds > 0
group by place * crowds // total
order by 1, 2
