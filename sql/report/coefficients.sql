-- The terms of a linear model that move its predictions most.
-- A bend is a term that adds to its feature's slope from some value on.
select
    feature,
    kind,
    level,
    output,
    coefficient,
    spread,
    coefficient * spread as pull,
    if(low > min(low) over (partition by feature, kind), low, null) as bend,
    count(*) over () as terms
from coefficients
where model = {model}
qualify coefficient != 0
order by abs(pull) desc, term asc, output asc
limit {most}
