-- One row per node on the way of a row that the study walks down a tree, under [[walks]].
create table row_paths (
    walk integer, -- The walk's place in the study, from 0.
    model varchar, -- The tree.
    note varchar, -- What the study says about this walk; or NULL.
    _row bigint, -- The row among the rows to predict or, if the study has none, in source.
    name varchar, -- What the row is called: its identifier, or its number.
    step integer, -- Its place on the way; 0 is the root, and the last is the leaf.
    node integer, -- The node, in tree_nodes.
    number double, -- The row's value of the node's feature, if that is a number.
    level varchar, -- The row's value of the node's feature, if that is a known category.
    other boolean -- Whether that value is a rare or unseen category.
);
