-- One row: what this run predicted, and how it was set up.
create table run_info (
    format integer, -- Version of the stored format.
    run varchar, -- The run's id, which is its folder's name.
    started timestamp, -- When the run began, in UTC.
    study varchar, -- The study's name, or the data file's stem.
    title varchar, -- The report's title, if the study sets one.
    introduction varchar, -- The study's own opening text.
    data varchar, -- Name of the input, without its folder.
    fingerprint varchar, -- SHA-256 of the input, with any related tables; NULL where it can't be known.
    target varchar, -- The column that is predicted.
    task varchar, -- regression, binary or multiclass.
    task_reason varchar, -- Why that task, as a sentence.
    metric varchar, -- The metric that chose the model.
    metric_reason varchar, -- Why that metric, as a sentence.
    split varchar, -- How the holdout was set aside: random, time, group or file.
    split_reason varchar, -- Why that kind of split, as a sentence.
    validation varchar, -- How the validation folds were made: random, time or group.
    folds integer, -- How many folds were scored in validation.
    time_column varchar, -- The column that orders a time split.
    train_until varchar, -- Under a time split, the last time in the training part.
    holdout_from varchar, -- Under a time split, the first time in the holdout.
    group_column varchar, -- The column whose groups a group split keeps whole.
    weight_column varchar, -- The column that weights rows in fits, metrics and charts.
    exposure_column varchar, -- The column that a predicted rate is multiplied by.
    as_of_column varchar, -- The column that holds the moment at which each row is predicted.
    label json, -- The study's [label], with its defaults filled in, if that made the target.
    takes_snapshots boolean, -- Whether [label] made the rows too.
    model varchar, -- The chosen model.
    threshold double, -- Binary: the probability of the positive class from which it is predicted.
    threshold_reason varchar, -- Binary: where that threshold came from, as a sentence.
    interval_level double, -- Regression: the share of rows that prediction intervals aim to cover.
    error_size_start double, -- Regression: the log of the error size, before error_size_nodes add to it.
    effort varchar, -- quick, standard or best.
    seed bigint, -- Seed of every random choice.
    whole_batch boolean, -- Whether a row's features may depend on the rows that come with it.
    rows_read bigint, -- Rows in source.
    rows_labelled bigint, -- Rows with a usable target.
    rows_holdout bigint, -- Labelled rows that were set aside for the headline score.
    rows_sampled bigint, -- Labelled rows that models were fitted or scored on.
    show_rows boolean, -- Whether the report may show what rests on fewer than ten rows.
    stylesheet varchar, -- The study's own CSS.
    input_files varchar[], -- SHA-256 of the path of each file that the run read, so that predict overwrites none.
    reading json, -- How the input was read and typed; new rows are read the same way.
    settings json, -- The settings that the study or the command gave.
    versions json -- Versions of woodduck, Python and the libraries that made the run.
);

-- One row per target, if there are several. The first has the main schema. Each other has all the
-- same tables in a schema of its own, as in target_registered.metrics.
create table targets (
    position integer, -- Its place in the study, from 0.
    name varchar, -- The column.
    schema varchar, -- The schema that holds its tables.
    task varchar, -- regression, binary or multiclass.
    metric varchar, -- The metric that chose its model.
    model varchar, -- Its chosen model.
    score double, -- That model's score on the holdout.
    low double, -- The lower end of the score's 95% interval.
    high double, -- The upper end of that interval.
    baseline double, -- The best naive guess's score.
    rows_labelled bigint -- Rows in which it is usable.
);

-- One row per input column.
create table columns (
    position integer, -- Place in the input, from 0.
    name varchar, -- The name, as the input spells it.
    type varchar, -- Its DuckDB type in source.
    role varchar, -- target, other_target, number, category, date, text, weight, exposure, group, moment, identifier, leak or unused.
    reason varchar, -- Why it has that role.
    used boolean, -- Whether models read it: through a feature, or as the exposure.
    required boolean, -- Whether new rows must have it.
    sentinels double[] -- Its codes, such as -9999: missing in the target, and flagged in other columns.
);

-- One row per thing that the run noticed.
create table findings (
    position integer, -- Order of importance, from 0.
    kind varchar, -- A short code, such as leak, suspicious or sampled.
    columns varchar[], -- The input columns that it concerns.
    message varchar, -- What was noticed, in whole sentences.
    warning boolean -- Whether it is a reason to distrust the score.
);

-- One row per labelled row: its part in the split.
create table splits (
    _row bigint, -- The row in source.
    part varchar, -- train or holdout; or gap, if its label's window reaches into the holdout, so that only the final models learn from it.
    fold integer, -- Its validation fold, from 0; NULL in the holdout and outside the sample.
    sampled boolean -- Whether models were fitted or scored on it; all are, but in large tables.
);

-- One row per class of the target; none for regression.
create table target_classes (
    class integer, -- Its place in lists of probabilities, from 0. Class 1 of two is the positive one.
    label varchar, -- The target's value, cast to text.
    name varchar, -- How the report shows it.
    rows bigint -- Labelled rows that have it.
);

-- One row per coded value that the study names under [labels].
create table value_labels (
    name varchar, -- The input column or feature.
    value varchar, -- The coded value, as the study spells it.
    label varchar -- How the report shows it.
);
