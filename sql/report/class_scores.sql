-- One row per class in the holdout: how many of its rows were found, and how many calls were right.
{chosen},

calls as (
    select predicted::varchar as label, sum(weight) as called, count(*) as calls
    from chosen
    group by all
),

truths as (
    select
        actual::varchar as label,
        count(*) as "rows",
        sum(weight) as total,
        sum(if(actual = predicted, weight, 0)) as found
    from chosen
    group by all
)

select
    class as class_index,
    truths."rows",
    found / total as recall,
    if(calls.calls >= {fewest}, found / called, null) as "precision",
    2 * found / (total + coalesce(called, 0)) as f1
from truths
inner join target_classes using (label)
left join calls using (label)
where truths."rows" >= {fewest}
order by class
