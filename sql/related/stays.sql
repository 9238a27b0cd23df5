select entities._row, min(events.{time})::timestamp as came, max(events.{time})::timestamp as went
from {entities} as entities
inner join {events} as events on {on}
group by entities._row
