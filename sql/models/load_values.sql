-- One row per node of one model, and output.
select unnest(value) as value
from (
    select value
    from {nodes}
    where model = $model
    order by tree, node
)
