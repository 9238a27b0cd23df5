-- One row per known column and value, or band of values. The column that moves forecasts most is first.
select *, sum("rows" * abs(adds)) over (partition by name) as pull
from known_effects
where "rows" >= {fewest}
order by pull desc, name, position
