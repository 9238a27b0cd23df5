-- One row per table or view of an attached file.
select
    table_schema,
    table_name
from information_schema.tables
where table_catalog = $catalog
order by all
