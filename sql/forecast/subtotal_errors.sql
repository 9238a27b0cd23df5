-- One row per row of subtotals: its error, over a size that grows with its level and its step.
select
    rowid as "row",
    dense_rank() over (order by name, value) as sum,
    list_position(['validation', 'holdout', 'future'], part) - 1 as part,
    _period - step as origin,
    avg(abs(predicted)) over (partition by name, value, subtotals.origin) * step ** $growth as size,
    (actual - predicted) / nullif(size, 0) as ratio
from subtotals
order by sum, subtotals.origin, step
