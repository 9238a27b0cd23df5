-- Some of the rows, numbered from 0 as if they had come in a file of their own.
create or replace table {picked} as
select
    row_number() over (order by _row) - 1 as _row,
    _row as _original_row,
    * exclude (_row)
from (
    select *
    from ({rows})
    order by hash(_row)
    limit {count} offset {skip}
)
