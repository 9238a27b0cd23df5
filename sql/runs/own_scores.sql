-- One row per metric that the study defines, with the chosen model's score on the holdout.
select
    own_metrics.name,
    own_metrics.sql,
    own_metrics.better,
    own_metrics.growth,
    metrics.value as score,
    [metrics.low, metrics.high] as "interval",
    naive_scores.value as baseline
from own_metrics
inner join metrics on own_metrics.name = metrics.metric and metrics.part = 'holdout'
semi join run_info using (model)
left join naive_scores on own_metrics.name = naive_scores.metric
order by own_metrics.position
