-- The terms of a linear model that move its predictions most.
select feature, kind, level, output, coefficient, coefficient * spread as pull, count(*) over () as terms
from coefficients
where model = {model} and coefficient != 0
order by abs(pull) desc, term asc, output asc
limit {most}
