-- One row per column: its number of different values, and the commonest of them.
select
    slot,
    count(*) as levels,
    arg_min(
        struct_pack(level := value, "rows" := level_rows, weight := level_weight),
        struct_pack(rarity := -level_rows, level := value),
        {most}
    ) as commonest
from (
    select
        slot,
        value,
        count(*) as level_rows,
        sum(weight) as level_weight
    from ({cells})
    where value is not null
    group by slot, value
)
group by slot
