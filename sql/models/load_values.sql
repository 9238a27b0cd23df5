-- One row per node of one model, and output, in the order that they are stored.
select unnest(value) as value
from {nodes}
where model = $model
