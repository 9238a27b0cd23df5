-- One row per section that the study adds to the report.
create table report_sections (
    position integer, -- Its place among them, from 0.
    title varchar, -- Its heading.
    text varchar, -- Its own words.
    sql varchar, -- A SELECT over this warehouse.
    "show" varchar -- How the result is shown: table, bar, line or scatter.
);

-- One row per input column: a summary of all its rows. A regression target that is never negative
-- has a second row, for its log1p.
create table profiles (
    name varchar, -- The input column.
    transform varchar, -- log1p in the target's second row; else NULL.
    kind varchar, -- number, date (in seconds since 1970), level, or other (only counted).
    rows bigint, -- Rows in source.
    missing bigint, -- Rows in which it is NULL or not finite.
    levels bigint, -- For kind level: how many different values it has.
    whole boolean, -- For numbers: whether all are whole.
    minimum double, -- For numbers and dates: the least.
    maximum double, -- For numbers and dates: the greatest.
    mean double, -- For numbers and dates: the weighted mean.
    skew double -- For numbers and dates: the weighted skewness; NULL if all are equal.
);

-- One row per bar of a column's histogram: a range that has rows, or one of the commonest values.
create table histograms (
    name varchar, -- The input column.
    transform varchar, -- log1p in the target's second histogram; else NULL.
    bar integer, -- Its place from the left, from 0.
    low double, -- For numbers and dates: where the range starts; NULL in the bar for values far below the rest.
    high double, -- For numbers and dates: where the next range starts; NULL in the bar for values far above the rest.
    level varchar, -- For other columns: the value, as text.
    rows bigint, -- Rows in the bar.
    weight double -- Their total weight.
);

-- One row per group of holdout rows in which the chosen model's error is reliably high.
create table segments (
    segment integer, -- Its rank, from 0.
    filter varchar, -- A SQL condition on source that picks its rows.
    rows bigint, -- Scored holdout rows in it.
    error double, -- Their mean absolute error, or the share of them that got the wrong class.
    ratio double, -- That error over the whole holdout's.
    share double -- Its part of the whole holdout's error, from 0 to 1.
);

-- One row per condition of a segment; a segment's rows meet all of its conditions.
create table segment_conditions (
    segment integer, -- The segment.
    position integer, -- Its place in the segment, from 0.
    name varchar, -- The input column.
    part varchar, -- For a date column: hour, weekday (1 is Monday), month or year.
    above double, -- The number is greater than this; or NULL.
    at_most double, -- The number is no greater than this; or NULL.
    level varchar, -- The value, as text, is this; or NULL.
    missing boolean -- Whether the condition is that the value is missing.
);

-- One row per input column whose values the report does not show.
create table masked_columns (
    name varchar, -- The input column.
    holds varchar -- What it seems to hold, such as names or logins; "private values" if only the study says so.
);

-- One row per alias: the commonest values of each masked column, and all that the report stands in for.
create table masked_values (
    name varchar, -- The input column or feature.
    value varchar, -- The value, or a word in it, as text.
    alias varchar -- What the report shows instead. It holds for this run only.
);
