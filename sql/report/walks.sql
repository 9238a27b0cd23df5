-- One row per node on the way of each row that the study walks down a tree.
select *
from row_paths
inner join tree_nodes using (model, node)
left join tree_branches using (model, node)
order by walk, _row, step
