-- One row: how far the keys of a table and of its parent agree. Each has a row count, n, by key.
with own as (
    select {keys}, sum(n) as own_rows from {own} where {filled} group by all
),

parent as (
    select {keys}, sum(n) as parent_rows from {parent} where {filled} group by all
)

select
    (select coalesce(sum(n), 0) from {own}),
    coalesce(sum(own_rows), 0),
    count(own_rows),
    coalesce(sum(own_rows) filter (parent_rows > 0), 0),
    (select coalesce(sum(n), 0) from {parent}),
    coalesce(sum(parent_rows), 0),
    count(parent_rows),
    coalesce(sum(parent_rows) filter (own_rows > 0), 0),
    count(own_rows + parent_rows)
from own
full join parent using ({slots})
