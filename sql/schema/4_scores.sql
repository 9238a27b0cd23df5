-- One row per model and scored holdout row, from the fit that never saw the holdout.
create table predictions (
    model varchar, -- The model.
    _row bigint, -- The row in source.
    actual double, -- The true target. For classes it has the target's own type.
    predicted double, -- The prediction, in the target's own units or labels.
    probabilities double[], -- For classes: the probability of each, in the order of target_classes.
    low double, -- Regression: the lower end of the prediction interval.
    high double, -- Regression: the upper end of the prediction interval.
    weight double -- The row's weight, times the rows that it stands for where classes were sampled unequally; else 1.
);

-- One row per model and scored validation row, from the fold that was fitted without it. Where that
-- would be over 100,000 numbers, only the chosen model's are kept.
create table validation_predictions (
    model varchar, -- The model.
    _row bigint, -- The row in source. Its fold is in splits.
    actual double, -- The true target. For classes it has the target's own type.
    predicted double, -- The prediction, in the target's own units or labels.
    probabilities double[], -- For classes: the probability of each, in the order of target_classes.
    weight double -- As in predictions.
);

-- One row per model, part and metric.
create table metrics (
    model varchar, -- The model.
    part varchar, -- cv (validation within the training part) or holdout.
    metric varchar, -- rmsle, rmse, mae, r2, poisson, tweedie, total_bias, coverage; log_loss, roc_auc, accuracy, precision, recall, f1; or one of own_metrics.
    value double, -- The score; NULL where it is not defined.
    low double, -- The lower end of its 95% interval.
    high double, -- The upper end of that interval.
    floored bigint, -- How many predictions were raised to be scored: below 0 for rmsle, up to 0 for a deviance.
    note varchar -- Why the score is not defined, if it is not.
);

-- One row per metric that the study defines in SQL.
create table own_metrics (
    position integer, -- Its place in the study, from 0.
    name varchar, -- Its name in metrics.
    sql varchar, -- The aggregate, as the study has it.
    better varchar, -- lower or higher.
    growth varchar, -- total if it doubles with the rows; other if their number changes it in another way; else NULL.
    by_sums boolean, -- Whether it is made of sums, means and counts alone.
    best_constant double -- Regression: the guess that scores best on the training rows; with an exposure, a rate.
);

-- One row per metric: the best naive guess by that metric on the holdout, which is its baseline.
create table naive_scores (
    metric varchar, -- The metric.
    guess varchar, -- The guess in words, such as "guessing the median every time".
    value double, -- Its score.
    gain_low double, -- The lower end of the 95% interval of how much better the chosen model is, row by row.
    gain_high double, -- The upper end of that interval.
    verdict varchar -- How the chosen model compares: better (beyond chance), worse, or tie.
);

-- One row per depth of a single tree, to show overfitting.
create table depth_scores (
    depth integer, -- The deepest that the tree may grow.
    metric varchar, -- The metric that it is scored by.
    training double, -- The score on the rows that it was fitted on.
    validation double -- The score on validation rows.
);

-- One row per sample size, where models were fitted on a sample of a large table.
create table learning_curve (
    rows bigint, -- Training rows that a boosted model was given.
    score double -- Its score on validation rows, by the run's metric.
);
