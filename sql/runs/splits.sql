-- One row per labelled row. Those outside the sample follow the rule that divided the sample.
insert into splits
select
    source._row,
    case
        when coalesce(placed.fold = {held_out}, {later}, false) then 'holdout'
        when {in_gap} then 'gap'
        else 'train'
    end as part,
    case when placed.fold >= 0 then placed.fold end as fold,
    placed.fold is not null as sampled
from (select * from source where {usable}) as source
left join placed on source._row = placed._row
{ordering}
