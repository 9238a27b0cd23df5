-- One row per run that finished in this output folder, up to and including this one.
create table history (
    run varchar, -- The run's id. Later runs have greater ids.
    started timestamp, -- When it began, in UTC.
    passed boolean, -- Whether it passed its gates, and so became the latest.
    failed_gates varchar[], -- The gates that it failed.
    target varchar, -- The column that it predicted.
    task varchar, -- regression, binary, multiclass or forecast.
    positive varchar, -- Binary: the positive class.
    forecast varchar, -- A forecast's horizon, period, time column and series columns, in words.
    split varchar, -- How its holdout was set aside.
    metric varchar, -- What its scores measure.
    definition varchar, -- The SQL and the direction of that metric, if it is the study's own.
    higher_is_better boolean, -- Whether a higher score is the better one.
    series varchar, -- The first run with this target, task, positive class, forecast, split, metric and definition. Only runs of one series are compared.
    model varchar, -- Its chosen model.
    score double, -- That model's score on the holdout.
    low double, -- The lower end of the score's 95% interval.
    high double, -- The upper end of that interval.
    baseline double, -- The best naive guess's score on the holdout.
    rows_read bigint, -- Rows in its source.
    rows_labelled bigint, -- Rows with a usable target.
    holdout varchar, -- A digest of its holdout's row numbers and targets, the same for runs that were scored on the same rows.
    previous varchar, -- The last good run before it, which it was compared with; or NULL.
    rows_new bigint, -- Rows that the previous run did not have; NULL if rows are too alike to tell.
    rows_gone bigint, -- Rows of the previous run that it did not have; NULL likewise.
    shared_rows bigint, -- Rows in both its holdout and the previous run's; NULL if under 30.
    shared_previous double, -- The previous run's score on those rows.
    shared_change double, -- Its score on those rows, less the previous run's.
    shared_change_low double, -- The lower end of that difference's 95% interval, row by row.
    shared_change_high double, -- The upper end of that interval.
    new_rows_scored bigint, -- New labelled rows that the previous run's model was scored on; in a forecast, its forecasts that now have outcomes.
    new_rows_score double, -- That model's score on them.
    new_rows_low double, -- The lower end of that score's 95% interval.
    new_rows_high double, -- The upper end of that interval.
    new_rows_baseline double, -- The score of the previous run's best naive guess on them.
    drift_rows varchar, -- Which of its rows were compared with the previous run's for drift: new or all.
    drifted varchar[], -- The columns whose drift was large and beyond chance.
    fingerprint varchar, -- SHA-256 of its data; NULL where it can't be known.
    signature varchar, -- SHA-256 of all its inputs, SQL, settings and version; NULL where it can't be known.
    choices json -- What was chosen automatically, in which run and why, kept until the study changes.
);

-- One row per input column that has come, gone, or changed its type or its use since the previous run.
create table column_changes (
    name varchar, -- The input column.
    change varchar, -- added, removed, retyped, now used or no longer used.
    type_before varchar, -- Its DuckDB type in the previous run; NULL if it was added.
    type_now varchar -- Its DuckDB type in this run; NULL if it was removed.
);

-- One row per column that was compared with the previous run: the target, and those that its model read.
create table column_drift (
    name varchar, -- The input column.
    distance double, -- The share of rows that would have to change for it to look as it did, from 0 to 1.
    beyond_chance boolean, -- Whether that is more than chance gives, and than earlier stretches of time gave.
    called_out boolean, -- Whether it is also large.
    reliance double, -- Its share in importance; NULL for the target.
    change varchar -- What changed, in words; NULL within chance.
);

-- One row per gate that the study sets, as it stood when the run was made.
create table gate_results (
    position integer, -- Its place among them, from 0.
    gate varchar, -- Its key under [gates], or the name of its SELECT.
    passed boolean, -- Whether the run passed it.
    message varchar -- What was found, against what is allowed.
);
