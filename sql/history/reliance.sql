-- One row per input column: the share of the importance that rests on it, as a join's key too.
select name, sum(share) as share
from (select unnest(columns) as name, share from importance)
group by name
