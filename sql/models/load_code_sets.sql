-- One row per distinct question that one model's trees ask about a category, and who asks it.
select
    feature,
    levels,
    other_left,
    missing_left,
    list(tree) as trees,
    list(node) as nodes
from {nodes}
where model = $model and levels is not null
group by feature, levels, other_left, missing_left
order by min((tree, node))
