-- One row per driver that was shuffled on holdout rows, for the chosen model. A driver is an input
-- column, or a feature from a lookup table.
create table importance (
    name varchar, -- The input column; or the lookup table and the feature, as in stores.floor_area.
    increase double, -- How much worse the run's metric gets when it is shuffled.
    low double, -- The lower end of that figure's 95% interval.
    high double, -- The upper end of that interval.
    share double, -- Its part of all drivers' increases, from 0 to 1.
    rows bigint, -- The holdout rows that were used.
    columns varchar[], -- The input columns behind it: itself, or those that a lookup is joined by.
    lookup varchar, -- The lookup table that it comes from; NULL for an input column.
    feature varchar, -- Its name in features; NULL for an input column.
    twins varchar[], -- For the first ten: the drivers that can largely be told from it, or it from them; or NULL.
    joint_increase double -- How much worse the metric gets when it and its twins are shuffled together.
);

-- One row per top driver, value and class: the chosen model's mean prediction for holdout rows
-- with that driver set to that value, and the target's actual mean there.
create table effects (
    name varchar, -- The driver, as in importance.
    position integer, -- The value's place along the axis, from 0. Levels come commonest first.
    kind varchar, -- number, category, date, or hour (of the day, for a date column).
    value varchar, -- The value, as text.
    number double, -- The value, for numbers and hours; seconds since 1970 for dates.
    class integer, -- The class whose probability this is (binary: only class 1); NULL for regression.
    prediction double, -- The mean prediction, in the target's units, or the mean probability.
    moved_with varchar[], -- The twins that took their values from rows at this value.
    actual double, -- The weighted mean target, or share of the class, in the sampled rows at this value.
    actual_error double, -- That mean's standard error, from the target's overall spread.
    rows bigint, -- The rows behind that mean.
    lowest double, -- The least number among those rows, which are the nearest to this value.
    highest double, -- The greatest number among them.
    levels bigint, -- How many different values the driver has in the sampled rows.
    credited varchar[] -- The other drivers that account for the gap between actual means and the effect.
);
