-- Points on the ROC and precision-recall curves of each class against the rest.
{chosen},

tallies as (
    select
        class,
        probabilities[class + 1] as probability,
        count(*) as "rows",
        sum(if(actual::varchar = label, weight, 0)) as hits,
        sum(if(actual::varchar = label, 0, weight)) as misses
    from chosen, target_classes
    where class in ({classes})
    group by all
),

points as (
    select
        class,
        probability,
        sum("rows") over down as called,
        sum(hits) over down / sum(hits) over (partition by class) as recall,
        sum(misses) over down / sum(misses) over (partition by class) as false_alarms,
        sum(hits) over down / sum(hits + misses) over down as "precision"
    from tallies
    window down as (partition by class order by probability desc)
)

select class as class_index, called, recall, false_alarms, "precision"
from points
where isfinite(recall + false_alarms)
qualify row_number() over (
    partition by class, round(80 * (recall + false_alarms)) order by probability
) = 1
order by class asc, probability desc
