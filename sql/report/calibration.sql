-- Rows grouped by the probability that they were given, and how often it came true.
{chosen},

claims as (
    select probabilities[class + 1] as claim, actual::varchar = label as came_true, weight
    from chosen
    inner join target_classes on {claimed}
)

select
    weighted_avg(claim, weight) as claimed,
    weighted_avg(came_true::double, weight) as observed,
    sum(weight) as weight,
    count(*) as "rows"
from claims
group by least(floor(claim * {bands}), {bands} - 1)
order by claimed
