-- One row per table of the warehouse. `counts` has a SELECT of the name and rows of each.
select
    if(schema_name = 'main', table_name, schema_name || '.' || table_name) as "table",
    counted."rows",
    comment as meaning
from duckdb_tables()
inner join ({counts}) as counted using (schema_name, table_name)
where database_name = 'warehouse'
order by "table"
