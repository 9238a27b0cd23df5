-- One row per snapshot, with its label.
with labels as (
    select _row, {value} as label from {events} group by _row
),

without_events as (
    select {value} as label from {events} where false
)

select
    given.*,
    case
        when {end} <= {last} then if(labels._row is null, without_events.label, labels.label)
    end as {target}
from {rows} as given
left join labels on given._row = labels._row
cross join without_events
order by given._row
