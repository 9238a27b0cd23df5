-- One row per column that differs from the attached earlier run's.
insert into column_changes
select
    coalesce(now.name, was.name) as name,
    case
        when was.name is null then 'added'
        when now.name is null then 'removed'
        when now.type != was.type then 'retyped'
        when now.used and not was.used then 'now used'
        when was.used and not now.used then 'no longer used'
    end as change,
    was.type as type_before,
    now.type as type_now
from columns as now
full join earlier.columns as was on lower(now.name) = lower(was.name)
where change is not null
order by now.position, was.position
