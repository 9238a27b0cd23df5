-- One row per column of features, but for _row.
create table feature_columns (
    position integer, -- Its place among the inputs of the models, from 0. Those that are not read follow.
    feature varchar, -- Its name.
    type varchar, -- Its DuckDB type.
    kind varchar, -- How models read it: number (dates and times as seconds since 1970) or category; NULL if they don't.
    sources varchar[], -- The input columns that it is made from. Those of a related table read as in orders.amount.
    recipe varchar, -- What it is: column, level, quantity, missing, sentinel, date_part, length, word, share, effect, discovered, elapsed or related; in a study's own SQL, lookup or sql.
    argument varchar, -- The recipe's unit, date part, word, class, code, expression, moment or table; for a column, the codes that are blanked in it; or NULL.
    description varchar, -- The same in words, such as "the weekday of sold".
    reason varchar, -- Why models don't read it; NULL if they do.
    missing bigint, -- Rows of the final fit in which it is NULL or not finite.
    whole boolean, -- Whether all its numbers in the final fit are whole.
    minimum double, -- Its least number in the final fit.
    maximum double, -- Its greatest number in the final fit.
    levels varchar[] -- Its values as text, commonest first, if a model reads it as a category.
);

-- One row per feature that the search found and kept.
create table discovered_features (
    position integer, -- The order in which they were found, from 0.
    feature varchar, -- Its name in features.
    expression varchar, -- What it is, such as "total_rooms / households".
    gain double -- The share of a quick model's remaining error that it removed, on training rows.
);
