-- One row: in how many series the model's misses after the last origin were the smaller.
select count(*) filter (gain > 0) as won, count(*) filter (gain < 0) as lost
from (
    select sum(abs(baseline - actual) - abs(predicted - actual)) as gain
    from ({paired})
    where part = 'holdout'
    group by _series
)
