-- One row per value that is common among the pairs, the commonest first.
select {field}::varchar as level
from {pairs}
where length({field}::varchar) <= $longest
group by level
having count(*) >= $share * (select count(*) from {pairs}) and count(distinct _row) >= $holders
order by count(*) desc, level
limit $most
