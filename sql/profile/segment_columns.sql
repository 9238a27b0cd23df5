-- The columns, and related tables' features, that may describe segments, most important first.
with candidates as (
    select c.name, c.type, c.role, i.share, false as is_feature
    from columns as c
    left join ({reliance}) as i on c.name = i.name
    where c.role in ('number', 'category', 'date')
    union all
    select f.feature, f.type, f.kind, i.share, true
    from feature_columns as f
    inner join importance as i on f.feature = i.feature
    where
        i.lookup in (select name from related_tables)
        and f.feature not in (select name from columns)
        and f.type not similar to '(DATE|TIME).*'
)

select name, type, role, coalesce(share / nullif(max(share) over (), 0), 0) as standing, is_feature
from candidates
order by share desc nulls last, name
limit {most}
