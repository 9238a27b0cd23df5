-- One row per item of a column of lists, and whether it comes both first and later.
with lists as (
    select regexp_split_to_array({column}, ' *[,;] *') as items
    from (from {rows} order by _row limit $sample)
),

items as (
    select
        unnest(items) as item,
        generate_subscripts(items, 1) as place
    from lists
    where exists (from lists where len(items) > 1)
)

select
    trim({item}) as choice,
    min(place) = 1 and max(place) > 1 as moves
from items
group by choice
having choice <> ''
order by choice
limit $most
