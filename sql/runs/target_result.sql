-- Fill in the row of the target at hand, if it is one of several.
update {targets} as targets
set
    task = own.task,
    metric = own.metric,
    model = own.model,
    score = own.score,
    low = own.low,
    high = own.high,
    baseline = own.baseline,
    rows_labelled = own.rows_labelled
from (from history semi join run_info using (run)) as own
where targets.name = own.target
