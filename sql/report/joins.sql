-- One row per related table, with how many rows matched on each side of its join.
select
    name, kind, data, parent, keys, parent_keys, time_column, first_time, last_time,
    "rows", rows_matched, parent_rows, parent_rows_matched
from related_tables
order by position
