-- The first series and period with several rows, but for two in an hour when clocks may change.
select
    {name} as _name,
    _tick,
    count(*)
from {rows}
where _tick <= {origin}
group by all
having count(*) > if(list_contains($changes::bigint[], _tick), 2, 1)
order by _tick, _name
limit 1
