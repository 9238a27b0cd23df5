-- One row per wanted row: a key made of its values, and whether it alone in source has that key.
with keyed as not materialized (
    select _row, hash({values}) as row_key from source
),

own as (
    from keyed semi join wanted using (_row)
),

copies as (
    select row_key, count(*) as copies
    from keyed semi join own using (row_key)
    group by row_key
)

select own.row_key, copies.copies = 1 as alone
from own
inner join copies using (row_key)
order by own._row
