-- The entities that are active at the latest moment, and what their predictions add up to.
select count(*) as entities, max({moment})::varchar as moment, sum({value}::double) as total
from latest_predictions
