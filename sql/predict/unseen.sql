-- One row, if a category has values that training never had: their rows, and the commonest.
with given as (
    select
        {column} as level,
        count(*) as rows
    from ({rows})
    where {column} is not null
    group by {column}
),

unseen as (
    select *
    from given
    anti join warehouse.source as trained on given.level = trained.{column}
)

select
    sum(rows) as rows,
    count(*) as levels,
    arg_min(left(level::varchar, 60), (-rows, level), 3) as examples
from unseen
having count(*) > 0
