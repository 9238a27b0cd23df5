-- One row, or none: the word that most often follows an opening number, as in "1248 CC".
with units as (
    select
        value,
        regexp_extract(value, '^(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)? ?(\pL+)', 1) as unit
    from (select {column}::varchar as value from {rows})
)

select
    unit,
    count(*) as rows,
    count(distinct regexp_extract(value, '^[\d,.]+')) as amounts
from units
where unit != ''
group by unit
order by count(*) desc, unit
limit 1
