with {prefix}names as materialized (
    select jsonb_object_keys(to_jsonb({prefix}whole)) collate "und-x-icu" as name
    from (select {prefix}whole from {prefix}given limit 1) as first_row
)

select {prefix}given._row, {prefix}read.*
from {prefix}given
cross join lateral (select to_jsonb({prefix}whole) as {prefix}cells offset 0) as {prefix}json
cross join lateral (
    select
        {found}
) as {prefix}found
-- A name means the table's own column if there is one, and only otherwise the one found above.
cross join lateral (
    select
        {read}
    from (select ({prefix}whole).*) as {prefix}own
) as {prefix}read
