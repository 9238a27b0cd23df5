-- The top of a tree, level by level, with the number of leaves in all of it.
with nodes as (select * from tree_nodes where model = {model})

select
    *,
    (select min(side.samples) from nodes as side where side.parent = nodes.node) as smaller_side,
    count(*) filter (where feature is null) over () as leaves,
    max(depth) over () as deepest
from nodes
order by depth, node
limit {most}
