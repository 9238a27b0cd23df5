-- One row per distinct row of either run: how often each has it.
create or replace table {tally} as
with keyed as (
    select
        {key} as row_key,
        true as earlier
    from ({before})
    union all
    select
        {key} as row_key,
        false as earlier
    from ({after})
)

select
    row_key,
    count_if(earlier)::integer as had,
    count_if(not earlier)::integer as has
from keyed
group by row_key;

-- One row per row that the earlier run lacked. Of equal rows, those beyond its count are new.
create or replace table {table} as
with keyed as (
    select
        _row,
        {key} as row_key
    from ({after})
)

select keyed._row
from keyed
inner join {tally} as tally on keyed.row_key = tally.row_key
where tally.has > tally.had
qualify row_number() over (partition by keyed.row_key order by keyed._row) > tally.had;

-- The rows that came, those that went, and the share of the earlier rows that were distinct.
select
    sum(greatest(has - had, 0)) as came,
    sum(greatest(had - has, 0)) as went,
    count_if(had > 0) / sum(had) as distinct_share
from {tally}
