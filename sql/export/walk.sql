-- Walks one row down every tree. Questions are numbered from 1, and leaves from -1.
with recursive nodes as not materialized (
    select
        {slots}::integer[] as slots,
        {cuts}::float8[] as cuts,
        {sets}::integer[] as sets,
        {goes_right}::boolean[] as goes_right,
        {lefts}::integer[] as lefts,
        {rights}::integer[] as rights,
        {leaves}::float8[] as leaves
),

walk (node, output) as (
    select * from unnest({roots}::integer[], {outputs}::integer[])
    union all
    select
        case
            when case
                when sets[node] = 0 then {vector}[slots[node]] > cuts[node]
                else goes_right[sets[node] + {vector}[slots[node]]::integer]
            end then rights[node]
            else lefts[node]
        end,
        output
    from walk
    cross join nodes
    where node > 0
)

select
    {totals}
from walk
cross join nodes
where node < 0
