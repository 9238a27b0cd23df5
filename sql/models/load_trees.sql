-- One row per node of one model, in numbers only; -1 stands for none.
with inputs as (
    select
        unnest($numbers::varchar[]) as feature,
        unnest(range(len($numbers::varchar[]))) as input
)

select
    node,
    coalesce(left_node, -1) as left_node,
    coalesce(right_node, -1) as right_node,
    case when levels is null then coalesce(input, -1) else -1 end as input,
    threshold,
    cut,
    coalesce(missing_left, false) as missing_left,
    coalesce(id, -1) as code_set,
    impurity,
    samples,
    weight,
    output
from {nodes}
left join code_sets using (feature, levels, other_left, missing_left)
left join inputs using (feature)
where model = $model
order by tree, node
