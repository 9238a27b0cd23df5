-- One row per column and way of writing a value.
with cells as (
    unpivot (select {columns} from {relation} {limit})
    on columns(*) into name slot value written
),

counted as (
    select
        slot,
        written,
        count(*) as n
    from cells
    group by all
)

select
    slot,
    {trimmed} as value,
    value != written as is_untidy,
    is_untidy and regexp_matches(written, '[^ -~]') as is_oddly_padded,
    regexp_full_match(written, {accounting_zero}) as is_accounting_zero,
    n
from counted
