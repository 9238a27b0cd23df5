-- One row: the numeric type from which every value of a text column reads back the same, if any.
select
    case
        when bool_and(try_cast({text} as bigint)::varchar is not distinct from {text})
            and count({text}) > 0 then 'bigint'
        when bool_and(coalesce(try_cast({text} as double)::varchar in ({text}, {text} || '.0'), false))
            filter (where {text} is not null) then 'double'
        else 'varchar'
    end as type
from {rows}
