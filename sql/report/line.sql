-- A line's points, in order. In a long line, neighbours are averaged.
select avg(x) as x, avg(y) as y
from (
    select x, y, ntile({most}) over (order by x, y) as stretch
    from ({points})
    where isfinite(x) and isfinite(y)
)
group by stretch
order by stretch
