-- The columns that segments may be described by, most important first.
select
    c.name,
    c.type,
    c.role,
    coalesce(i.share / nullif(max(i.share) over (), 0), 0) as standing
from columns as c
left join ({reliance}) as i on c.name = i.name
where c.role in ('number', 'category', 'date')
order by i.share desc nulls last, c.name
limit {most}
