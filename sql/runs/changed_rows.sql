-- One row per change and holdout row: that row, with some columns given other values.
with wanted as (
    select *
    from {sample}
    where _row in (select unnest([own_row, other_row]) from pairs)
)

select
    pairs.new_row as _row,
    {items}
from pairs
inner join wanted as own on pairs.own_row = own._row
inner join wanted as other on pairs.other_row = other._row
