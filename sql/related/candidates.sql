-- One row per entity and snapshot from its first event until it has been quiet for too long.
with stays as (
    select _row as _entity, min(came) as _came, max(went) + {active} as _gone
    from ({stays})
    group by _row
),

pairs as not materialized (
    select _entity, _moment
    from stays
    inner join ({moments}) on _moment > _came and _moment <= _gone + interval 3 day
),

kept as (
    select _moment
    from (select _moment, count(*) as size from pairs group by _moment)
    qualify sum(size) over (order by _moment desc) - size < {most}
)

select
    row_number() over () as _row,
    _entity,
    {keys},
    _moment as {as_of}
from pairs
semi join kept using (_moment)
inner join {entities} as entities on pairs._entity = entities._row
