-- One row per term of one linear model.
select
    feature,
    is_category,
    kind,
    level,
    fill,
    coalesce(low, '-inf'::double) as low,
    coalesce(high, 'inf'::double) as high,
    spread,
    list(coefficient order by output) as coefficients
from coefficients
where model = $model
group by term, feature, is_category, kind, level, fill, low, high, spread
order by term
