insert into skipped_lines
select unnest(
    from_json(
        $entries,
        '[{"file": "varchar", "first_line": "bigint", "last_line": "bigint",
           "reason": "varchar", "text": "varchar"}]'
    ),
    recursive := true
)
