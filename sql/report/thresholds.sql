-- What each threshold would give on the holdout.
{chosen},

calls as (
    select
        cutoff,
        weight,
        probabilities[2] >= cutoff as called,
        actual::varchar = (select label from target_classes where class = 1) as positive
    from chosen, (
        select unnest([0.1, 0.3, 0.5, 0.7, 0.9]::double[]) as cutoff
        union
        select threshold from run_info
    )
)

select
    cutoff,
    weighted_avg(called::double, weight) as called,
    case
        when count_if(calls.called) >= {fewest}
            then weighted_avg(positive::double, if(calls.called, weight, null))
    end as "precision",
    case
        when count_if(positive) >= {fewest}
            then weighted_avg(calls.called::double, if(positive, weight, null))
    end as recall,
    weighted_avg((calls.called = positive)::double, weight) as accuracy
from calls
group by cutoff
order by cutoff
