-- One row per node of one model, with its input and category codes turned back into names.
insert into {nodes}
with levels as (
    select
        unnest($levels::varchar[]) as level,
        unnest(range(len($levels::varchar[]))) as place
),

inputs as (
    select
        unnest($features::varchar[]) as feature,
        unnest(range(len($features::varchar[]))) as input
),

code_sets as (
    select
        code_set,
        list(level order by code) filter (where code >= 2) as levels,
        bool_or(code = 1) as other_left
    from going_left
    inner join levels using (place)
    group by code_set
)

select
    $model as model,
    tree,
    node,
    case when node > 0 then parent end as parent,
    depth,
    case when two_way then left_node end as left_node,
    case when two_way then right_node end as right_node,
    feature,
    threshold,
    cut,
    case when code_set >= 0 then coalesce(levels, []) end as levels,
    case when code_set >= 0 then coalesce(other_left, false) end as other_left,
    case when two_way then missing_left end as missing_left,
    impurity,
    samples,
    weight,
    output,
    [{values}] as value
from new_nodes
left join inputs using (input)
left join code_sets using (code_set)
order by tree, node
