-- One row per sampled row: its period as a number that sorts in time order, or NULL for other text.
select
    try_cast(regexp_extract(given.{column}, $pattern, 1) as double) * 100
    + try_cast(regexp_extract(given.{column}, $pattern, 2) as double) as period
from {sample} as given
order by given._row
