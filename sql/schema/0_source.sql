-- One row per line of the input that holds no row of the table, or per run of blank lines.
create table skipped_lines (
    file varchar, -- The file's name.
    first_line bigint, -- The line, or the row of the sheet, from 1.
    last_line bigint, -- The last line of the run.
    reason varchar, -- blank, above the header, units, header, repeated header, total, subtotal or note.
    text varchar -- The start of what it holds.
);

-- One row per input and column with values that are not of its type. They are NULL in source.
create table unconverted_values (
    file varchar, -- The input's name.
    name varchar, -- The column.
    type varchar, -- Its DuckDB type in source.
    rows bigint, -- How many values did not convert.
    examples varchar[] -- A few of them, as written.
);
