-- Walks one row down every tree.
with recursive nodes as not materialized (
    select
        {arrays}
),

walk (node, output) as (
    select unnest(roots), unnest(outputs) from nodes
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
