-- One row per tree and feature that it asks about, the earliest first.
select model, feature
from tree_nodes
where model in ({models}) and feature is not null
group by model, feature
order by min(depth), feature, model
