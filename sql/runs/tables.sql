-- One row per table of the warehouse. `counts` has a SELECT of the name and rows of each.
select
    table_name as "table",
    counted."rows",
    comment as meaning
from duckdb_tables()
inner join ({counts}) as counted using (table_name)
where database_name = 'warehouse'
order by table_name
