-- One row per {key_name}: how common it is, and how far its {target} is from the usual.
-- Ten usual rows are added to each, so that a rare one counts for little.
with gaps as (
    select
        {key} as level,
        {weight} as weight,
        {gaps}
    from train.source
)

select
    level as {key},
    count(*) / sum(count(*)) over () as {share},
    {effects}
from gaps
group by level
