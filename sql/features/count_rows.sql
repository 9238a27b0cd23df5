-- One row: how a step's rows compare with the rows that it was given.
select
    (select count(*) from {given}) as given,
    count(*) as made,
    count(distinct [_row]) as distinct_rows,
    count(*) filter (where try_cast(_row as bigint) in (select _row from {given})) as kept
from {made}
