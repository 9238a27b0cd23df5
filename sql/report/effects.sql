-- The mean prediction with one driver set to each value in turn, and the actual mean there.
select
    kind,
    position,
    value,
    number,
    class as class_index,
    prediction,
    actual,
    actual_error,
    "rows",
    lowest < highest as is_range,
    levels,
    moved_with,
    credited
from effects
where name = {name}
order by kind, class, position
