-- One row per related table, parents first. Its rows are in the table related.<name>.
create table related_tables (
    position integer, -- Its place in the order, from 0.
    name varchar, -- What steps call it.
    kind varchar, -- events (read through past), lookup (one row for a key), list (many, with no time), or entities (the data of a study with [label]).
    data varchar, -- Name of its input, without the folder.
    path varchar, -- Where it is read again for new rows; NULL for a frame. No report shows this.
    fingerprint varchar, -- SHA-256 of its input; NULL where it can't be known.
    parent varchar, -- The table that it joins: source, or another of these.
    keys varchar[], -- Its key columns.
    parent_keys varchar[], -- The parent's columns that they match.
    loose boolean, -- Whether keys match in spite of letter case, padding and leading zeros.
    time_column varchar, -- Its own time; NULL if it takes its parent's, or has none.
    rows bigint, -- Its rows.
    rows_matched bigint, -- Those whose key the parent has.
    parent_rows bigint, -- The parent's rows.
    parent_rows_matched bigint, -- Those whose key it has, at any time.
    rows_untimed bigint, -- Its rows whose time is blank, which are left out.
    first_time timestamp, -- Its earliest time.
    last_time timestamp, -- Its latest time.
    filled_at json, -- Each column that is blank until one of the row's other dates has passed, and that date.
    hidden varchar[], -- Its columns that no step may read.
    required varchar[], -- The columns that it must have when it is read again.
    reading json, -- How it was typed; it is read again the same way.
    settings json -- The keys of the study that say how its file is read.
);
