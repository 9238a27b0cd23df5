-- One row per row that the earlier run lacked. Of equal rows, those beyond its count are new.
create or replace table {table} as
with counted as (
    select
        {key} as row_key,
        count(*) as had
    from ({before})
    group by all
),

keyed as (
    select
        _row,
        {key} as row_key
    from ({after})
)

select keyed._row
from keyed
left join counted on keyed.row_key = counted.row_key
qualify
    row_number() over (partition by keyed.row_key order by keyed._row) > coalesce(counted.had, 0);

-- The rows that came, those that went, and the share of the earlier rows that were distinct.
select
    (select count(*) from {table}) as came,
    count(*) + (select count(*) from {table}) - (select count(*) from ({after})) as went,
    count(distinct {key}) / count(*) as distinct_share
from ({before})
