-- One row per table of the warehouse.
select
    table_name as "table",
    estimated_size as "rows",
    comment as meaning
from duckdb_tables()
where database_name = 'warehouse'
order by table_name
