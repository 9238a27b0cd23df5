-- The mean prediction with one column set to each value in turn.
select kind, position, value, number, class as class_index, prediction
from effects
where name = {name}
order by kind, class, position
