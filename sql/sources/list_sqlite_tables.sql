-- One row per table or view of a SQLite file, in SQLite's own dialect.
select
    'main',
    name
from sqlite_master
where type in ('table', 'view') and name not glob 'sqlite_*'
order by name
