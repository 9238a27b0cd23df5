-- One row per input column that was shuffled on holdout rows, for the chosen model.
create table importance (
    name varchar, -- The input column.
    increase double, -- How much worse the run's metric gets when it is shuffled.
    low double, -- The lower end of that figure's 95% interval.
    high double, -- The upper end of that interval.
    share double, -- Its part of all columns' increases, from 0 to 1.
    rows bigint -- The holdout rows that were used.
);

-- One row per top driver, value and class: the chosen model's mean prediction for holdout rows,
-- with that column set to that value.
create table effects (
    name varchar, -- The input column.
    position integer, -- The value's place along the axis, from 0.
    kind varchar, -- number, category, date, or hour (of the day, for a date column).
    value varchar, -- The value, as text.
    number double, -- The value, for numbers and hours; seconds since 1970 for dates.
    class integer, -- The class whose probability this is (binary: only class 1); NULL for regression.
    prediction double -- The mean prediction, in the target's units, or the mean probability.
);
