-- One row per node of one model, in numbers only; -1 stands for none. Nodes are stored in order,
-- and a plain scan keeps it.
select
    node,
    coalesce(left_node, -1) as left_node,
    coalesce(right_node, -1) as right_node,
    coalesce(enum_code(try_cast(feature as enum({numbers})))::integer, -1) as number,
    threshold,
    cut,
    coalesce(missing_left, false) as missing_left,
    impurity,
    samples,
    weight,
    output
from {nodes}
where model = $model
