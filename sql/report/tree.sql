-- The top of a tree, level by level, with the size of all of it.
with nodes as (
    select *
    from tree_nodes
    left join tree_branches using (model, node)
    where model = {model}
),

questions as (
    select parent as node, count(*) as answers, min(samples) as smallest_answer
    from nodes
    group by parent
)

select
    *,
    max(answers) over () as widest,
    count(*) over () as nodes,
    count(*) filter (where feature is null) over () as leaves,
    max(depth) over () as deepest
from nodes
left join questions using (node)
order by depth, node
limit {most}
