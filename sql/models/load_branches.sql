-- One row per node of a C4.5 or CHAID tree, with the branch that leads to it.
select *
from tree_nodes
left join tree_branches using (model, node)
where model = $model
order by node
