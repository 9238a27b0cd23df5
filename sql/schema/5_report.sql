-- One row per section that the study adds to the report.
create table report_sections (
    position integer, -- Its place among them, from 0.
    title varchar, -- Its heading.
    text varchar, -- Its own words.
    sql varchar, -- A SELECT over this warehouse.
    "show" varchar -- How the result is shown: table, bar, line or scatter.
);
