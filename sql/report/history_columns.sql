-- One row per column that has changed since the last good run.
select *
from column_changes
order by change, name
