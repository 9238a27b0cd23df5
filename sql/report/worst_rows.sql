-- The chosen model's worst holdout rows.
{chosen},

worst as (
    select _row, actual::{type} as actual, predicted::{type} as predicted, {badness} as badness
    from chosen
    where actual != predicted
    order by badness desc, _row asc
    limit {most}
)

select worst.*, [{cells}]::varchar[] as cells
from worst
inner join source on worst._row = source._row
order by worst.badness desc, worst._row asc
