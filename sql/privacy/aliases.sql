-- A column's commonest values, numbered in an order that only the data's holder can work out.
with commonest as (
    select {column} as value, hash(value || salt) as lot
    from {relation}, (
        {salt}
    ) as secret (salt)
    where {column} is not null
    group by all
    order by count(*) desc, lot asc
    limit {most}
)

select {name} as name, value, {name} || ' ' || row_number() over (order by lot) as alias
from commonest
