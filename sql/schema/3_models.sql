-- One row per model. A final model's raw output is its intercept, plus its coefficients times
-- their terms, plus tree_weight times the sum of its trees' leaves; link, transform, lowest and
-- highest then turn that into a prediction, which the exposure, if there is one, multiplies.
create table models (
    position integer, -- Order in the study or the effort level, from 0.
    model varchar, -- Its name.
    kind varchar, -- baseline, linear, tree, forest, boosting, smoothing or blend.
    estimator varchar, -- The scikit-learn class, LightGBM, C45 or CHAID; NULL for a blend.
    params json, -- The parameters that it was given.
    description varchar, -- What it is, in a few plain words.
    transform varchar, -- log1p if it models log1p of the target, and expm1 turns that back; or NULL.
    link varchar, -- identity, exp, logistic (one output: the positive class) or softmax.
    intercept double[], -- The start of each raw output.
    tree_weight double, -- What each tree's leaf value is multiplied by.
    lowest double, -- Regression: predictions below this are raised to it; or NULL.
    highest double, -- For woodduck's own models on a log scale: predictions above this are lowered to it.
    blend varchar, -- The blend that it is a member of; or NULL.
    blend_weight double, -- Its share of that blend, which averages probabilities, or on its transform's scale.
    interval_low double, -- Regression: the lower end is the prediction plus this times the error size.
    interval_high double, -- Regression: the upper end likewise, on the scale of interval_transform.
    interval_transform varchar, -- log1p if the ends are set on that scale; or NULL.
    interval_lowest double, -- No end goes below this, unless the prediction does; or NULL.
    interval_growth double, -- Under a time split: what the log of the error size gains per unit of _ahead, in _offsets.
    interval_power double, -- In a forecast: the error size grows as the forecast does, to this power; and as the step, to interval_growth.
    threshold double, -- Binary: its own threshold, where that is not run_info's.
    required varchar[], -- The input columns that new rows must have for it; NULL for those that columns marks.
    close_to_best boolean, -- Whether a paired comparison on the holdout can't tell it from the chosen model.
    failure varchar -- Why it could not be fitted; NULL if it was.
);

-- One row per node of a final model's trees. A row goes left if its number is at most cut, or if
-- its category is among levels. A question with more than two answers has only its feature here,
-- and tree_branches says which rows go to each of its children.
create table tree_nodes (
    model varchar, -- The model.
    tree integer, -- The tree within the model, from 0.
    node integer, -- The node within the tree; the root is 0.
    parent integer, -- The node above; NULL in the root.
    depth integer, -- Questions above it; 0 in the root.
    left_node integer, -- Where a "yes" goes; NULL unless it has two children.
    right_node integer, -- Where a "no" goes; NULL unless it has two children.
    feature varchar, -- The feature that it asks about; NULL in a leaf.
    threshold double, -- As scikit-learn reports it; infinite if it only asks "missing?"; NULL in a leaf or for a category.
    cut double, -- The threshold, moved so that comparing doubles matches scikit-learn's 32-bit comparison.
    levels varchar[], -- For a category: the known values that go left.
    other_left boolean, -- For a category: whether rare and unseen values go left.
    missing_left boolean, -- Whether a missing value goes left.
    impurity double, -- Gini, entropy or error, by the model's criterion; NULL for boosted trees.
    samples bigint, -- Training rows that reach it.
    weight double, -- Their total weight.
    output integer, -- The first raw output that value is added to.
    value double[] -- The mean on the model's scale, the share of each class, or a boosted tree's step.
);

-- One row per node of a C4.5 or CHAID tree but its root: which of its parent's rows go to it.
create table tree_branches (
    model varchar, -- The model.
    node integer, -- The node that the branch leads to, in tree_nodes.
    above double, -- For a number: it takes those over this. Infinite if it takes only missing ones.
    at_most double, -- For a number: it takes those up to this, which may be infinite.
    takes_levels varchar[], -- For a category: the known values that it names.
    takes_other boolean, -- Whether it names a category's rare values. New ones go with those.
    takes_rest boolean, -- Whether it takes a category's values that none of the parent's branches names.
    takes_missing boolean -- Whether it takes a missing value.
);

-- One row per figure by which C4.5 or CHAID chose a node's question. The root also has the figures
-- of the questions that lost.
create table tree_statistics (
    model varchar, -- The model.
    node integer, -- The node, in tree_nodes.
    feature varchar, -- The feature that the question is about.
    chosen boolean, -- Whether the node asks this question.
    statistic varchar, -- The figure's name, such as gain_ratio or adjusted_p_value.
    value double -- The figure.
);

-- One row per node of the trees that set the width of prediction intervals. A row's error size is
-- exp(run_info.error_size_start plus the sum of its leaves).
create table error_size_nodes as from tree_nodes;

-- One row per term of a final linear model, and raw output. Coefficients are in the feature's own units.
create table coefficients (
    model varchar, -- The model.
    term integer, -- The term within the model, from 0.
    feature varchar, -- The feature that it reads.
    is_category boolean, -- Whether it reads that feature as a category.
    kind varchar, -- number; or a mark that is 1 or 0: missing, level, or other (a rare or unseen level).
    level varchar, -- For kind level: the category.
    fill double, -- For kind number: what stands in for a missing value.
    low double, -- For kind number: values below this are raised to it; or NULL.
    high double, -- For kind number: values above this are lowered to it; or NULL.
    output integer, -- The raw output that it adds to: the class under softmax, else 0.
    coefficient double, -- What one unit of the term adds.
    spread double -- The term's standard deviation in the training rows.
);

-- One row per node of a tree for several targets, and target. The node is in tree_nodes.
create table joint_tree_values (
    model varchar, -- The model.
    node integer, -- The node.
    target varchar, -- The target.
    value double[] -- Its mean, or the share of each of its classes.
);
