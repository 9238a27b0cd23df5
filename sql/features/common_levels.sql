-- One row per category: the levels that get a code of their own, commonest first.
with counted as (
    select
        place,
        level,
        count(*) as rows
    from (
        select
            unnest($places) as place,
            unnest([{values}]) as level
        from {features}
    )
    where level is not null
    group by place, level
    having count(*) >= $fewest
    qualify row_number() over (partition by place order by count(*) desc, level) <= $most
)

select
    place,
    list(level order by rows desc, level) as levels
from counted
group by place
