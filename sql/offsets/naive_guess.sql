-- One row per key: a naive guess, from the last periods of the training rows that have that key.
with placed as (
    select
        {keys}{moment} as moment,
        {value} as value,
        {weight} as weight,
        {exposure} as exposure,
        avg({value}) over () as usual
    from train.source
),

recent as (
    select *
    from placed
    qualify dense_rank() over ({series}order by moment desc nulls last) <= {periods}
)

select
    {slots}{guess} as guess
from recent
group by all
