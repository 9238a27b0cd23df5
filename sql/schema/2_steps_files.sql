-- One row per file that a step read. The step's table is frozen, so predict says when a file differs.
create table lookup_files (
    step varchar, -- The step that read it.
    name varchar, -- The file's name, without its folder.
    path varchar, -- Its absolute path. The report and the summary never show it.
    pattern varchar, -- The absolute path or glob by which the step named it.
    sha256 varchar -- The SHA-256 of its bytes at training.
);
