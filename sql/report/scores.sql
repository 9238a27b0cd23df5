-- One row per model, part and metric.
select model, part, metric, value, low, high, floored, note
from metrics
order by model, part, metric
