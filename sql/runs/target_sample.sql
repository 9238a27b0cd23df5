-- A sample of the training targets. A thinned one gets two rows at each end, where rare codes lie.
with trained as (
    select
        _row,
        {column}::double as amount
    from source
    where _row < $first_test_row and {usable}
),

ends as (
    select
        min(amount) as lowest,
        max(amount) as highest
    from trained
)

select trained.amount
from trained, ends
where hash(trained._row) % $stride = 0
union all
(select amount from trained, ends where amount = lowest and $stride > 1 limit 2)
union all
(select amount from trained, ends where amount = highest and $stride > 1 limit 2)
