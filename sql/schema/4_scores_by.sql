-- One row per group of each column that `by` names, and with over two classes per class too: the
-- chosen model on the group's holdout rows. Means and shares are weighted.
create table scores_by (
    name varchar, -- The input column.
    position integer, -- The group's place in that column, from 0.
    kind varchar, -- level, band (of numbers), period, other (the rare levels together) or blank.
    value varchar, -- The level as text, or the band or period in words; NULL for other and blank.
    class integer, -- The class, as in target_classes: of two, the positive one. NULL for regression.
    rows bigint, -- The group's scored holdout rows.
    positives bigint, -- Those of them that have the class.
    actual double, -- The mean target, or the share of its rows that have the class.
    actual_low double, -- The lower end of its 95% interval.
    actual_high double, -- The upper end of that interval.
    predicted double, -- The mean prediction, or the mean probability of the class.
    predicted_low double, -- The lower end of its 95% interval.
    predicted_high double, -- The upper end of that interval.
    bias double, -- predicted less actual.
    bias_low double, -- The lower end of its 95% interval.
    bias_high double, -- The upper end of that interval.
    score double, -- The run's metric, over all classes; NULL where it is not defined.
    score_low double, -- The lower end of its 95% interval.
    score_high double, -- The upper end of that interval.
    selected double, -- The share of its rows that are predicted to have the class.
    selected_low double, -- The lower end of its 95% interval.
    selected_high double, -- The upper end of that interval.
    false_positive_rate double, -- The share that are selected, of its rows without the class.
    false_positive_rate_low double, -- The lower end of its 95% interval.
    false_positive_rate_high double, -- The upper end of that interval.
    false_negative_rate double, -- The share that are not selected, of its rows with the class.
    false_negative_rate_low double, -- The lower end of its 95% interval.
    false_negative_rate_high double, -- The upper end of that interval.
    beyond_chance boolean, -- Whether any of these figures differs from the other rows' beyond chance.
    higher varchar[], -- The figures that are higher than the other rows', beyond chance; bias must be above 0 too.
    lower varchar[], -- Those that are lower, likewise.
    comparisons integer -- The comparisons in the whole table, which share a 5% chance of a false alarm.
);
