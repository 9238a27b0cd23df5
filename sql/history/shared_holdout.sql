-- One row per holdout row of both runs, with each one's chosen model's output for it.
with was as (
    select
        scored.*,
        keyed.row_key,
        row_number() over (partition by keyed.row_key order by scored._row) as copy
    from (from earlier.predictions semi join earlier.run_info using (model)) as scored
    inner join (select _row, {key} as row_key from ({before})) as keyed using (_row)
),

now as (
    select
        scored.*,
        keyed.row_key,
        row_number() over (partition by keyed.row_key order by scored._row) as copy
    from (from predictions semi join run_info using (model)) as scored
    inner join (select _row, {key} as row_key from ({after})) as keyed using (_row)
)

select
    now._row,
    {actual} as actual,
    now.weight,
    dense_rank() over (order by source.{unit}) as unit,
    {outputs}
from now
inner join was using (row_key, copy)
inner join source on now._row = source._row
order by now._row
