-- One row per column of features, but for _row.
create table feature_columns (
    position integer, -- Its place among the inputs of the models, from 0. Those that are not read follow.
    feature varchar, -- Its name.
    type varchar, -- Its DuckDB type.
    kind varchar, -- How models read it: number (dates and times as seconds since 1970) or category; NULL if they don't.
    sources varchar[], -- The input columns that it is made from. Those of a related table read as in orders.amount.
    recipe varchar, -- What it is: column, level, quantity, missing, sentinel, date_part, length, word, text, words, share, effect, discovered, elapsed or related; in a study's own SQL, lookup or sql.
    argument varchar, -- The recipe's unit, date part, word, class, code, expression, moment or table; for a column, the codes that are blanked in it; or NULL.
    description varchar, -- The same in words, such as "the weekday of sold".
    reason varchar, -- Why models don't read it; NULL if they do.
    missing bigint, -- Rows of the final fit in which it is NULL or not finite.
    whole boolean, -- Whether all its numbers in the final fit are whole.
    minimum double, -- Its least number in the final fit.
    maximum double, -- Its greatest number in the final fit.
    levels varchar[], -- Its values as text, commonest first, if a model reads it as a category.
    text_feature varchar, -- For the recipe words: the feature whose text it scores.
    text_output integer -- For the recipe words: its place in word_weights.weights, from 0.
);

-- One row per feature that the search found and kept.
create table discovered_features (
    position integer, -- The order in which they were found, from 0.
    feature varchar, -- Its name in features.
    expression varchar, -- What it is, such as "total_rooms / households".
    gain double -- The share of a quick model's remaining error that it removed, on training rows.
);

-- One row per term of a text that is scored by its words. A score is the start, plus the sum of the text's weights over the root of 1 plus the sum of its squares.
create table word_weights (
    feature varchar, -- The feature that holds the text.
    kind varchar, -- start, word, pair or letters. A word counts each run of its letters too, over the fourth root of its length.
    term varchar, -- In lower case. A space parts a pair, or marks the end of a word or a text.
    rows bigint, -- The rows learned from that hold it; for letters, counted once for each word.
    square double, -- The square of its TF-IDF value, which is greater the rarer it is.
    weights double[] -- What it adds to the log-odds or the amount; with more than two classes, to each one's.
);

-- One row per word or pair that counts most, among those in ten rows or more.
create table leading_words (
    feature varchar, -- The feature that holds the text.
    label varchar, -- The class that the figures are for; NULL for an amount.
    position integer, -- Its rank among those that push the same way, from 0.
    term varchar, -- The word or pair, in lower case.
    weight double, -- Its weight, with that of its letter runs.
    rows bigint, -- The rows learned from that hold it.
    actual double, -- The share of those rows that have the class, or their mean amount.
    usual double -- The same for all rows learned from.
);
