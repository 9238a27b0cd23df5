-- One row per snapshot and entity with a recent event.
select
    row_number() over (order by snapshots.{as_of}, {keys}) - 1 as _row,
    {keys},
    snapshots.{as_of}{others}
from (from {candidates} semi join ({active}) using (_row)) as snapshots
inner join {entities} as entities on snapshots._entity = entities._row
order by 1
