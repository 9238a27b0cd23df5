-- The one baseline was a constant. It is the best naive guess for most metrics, but not for these.
insert into naive_scores by name
with chosen as (from predictions semi join run_info using (model)),

better_constants as (
    select
        'accuracy' as metric,
        'guessing the commonest class' as guess,
        max(weight) / sum(weight) as value
    from (select sum(weight) as weight from chosen group by actual)
    union all
    select
        'mae',
        'guessing the median every time',
        weighted_avg(abs(amount - middle), weight)
    from (
        select try_cast(actual as double) as amount, median(amount) over () as middle, weight
        from chosen
    )
),

scores as (
    select
        metric,
        coalesce(better_constants.guess, 'making the same guess every time') as guess,
        coalesce(better_constants.value, naive.value) as value,
        ours.value as our_value,
        if(metric in ('rmsle', 'rmse', 'mae', 'log_loss'), 1, -1) as direction
    from (from metrics where model = 'baseline') as naive
    inner join (from metrics semi join run_info using (model)) as ours using (part, metric)
    left join better_constants using (metric)
    where part = 'holdout' and metric not in ('total_bias', 'coverage') and naive.value is not null
)

select
    metric,
    guess,
    value,
    case
        when direction * (our_value - value) > 0.05 * abs(value) then 'worse'
        when direction * (our_value - value) >= 0 then 'tie'
        when (select close_to_best from models where model = 'baseline') then 'tie'
        else 'better'
    end as verdict
from scores;
