-- One row per column in whose groups two runs may be compared, with its claim to be.
select c.name, if(c.name in (select name from scores_by), 1, coalesce(i.share, 0)) as standing
from columns as c
left join ({reliance}) as i on c.name = i.name
where c.role in ('number', 'category', 'date') or c.name in (select name from scores_by)
order by c.position
