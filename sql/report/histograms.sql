-- The bars of each column's histogram, over all rows.
select name, transform, bar, low, high, level, "rows", weight
from histograms
order by name, transform, bar
