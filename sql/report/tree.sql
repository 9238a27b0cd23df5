-- The top of a tree, level by level, with the number of leaves in all of it.
select *, count(*) filter (where feature is null) over () as leaves, max(depth) over () as deepest
from tree_nodes
where model = {model}
order by depth, node
limit {most}
