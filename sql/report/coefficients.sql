-- The terms of a linear model. A number may have several, each adding to its slope from `low` on,
-- so its net slope between `low` and `until` is their running sum.
select
    feature,
    output,
    kind,
    level,
    spread,
    low,
    coalesce(lead(low) over bends, high) as until,
    if(kind = 'number', sum(coefficient) over bends, coefficient) as net
from coefficients
where model = {model}
window bends as (partition by feature, output, kind order by low, term)
order by feature, output, low, term
