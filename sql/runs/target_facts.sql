-- One row: how many targets can be used, why the others can't, and the shape of their numbers.
select
    count(*) filter (where {usable}) as rows,
    count(*) filter (where {column} is null) as blank,
    count(*) filter (where isnan({number})) as not_a_number,
    count(*) filter (where not ({finite}) and not isnan({number})) as infinite,
    count(*) filter (where {coded}) as coded,
    count(*) filter (where {finite} and not {coded} and not ({usable})) as weightless,
    approx_count_distinct({column}) filter (where {usable}) as about_distinct,
    min({number}) filter (where {usable}) as least,
    bool_and({number} = floor({number})) filter (where {usable}) as whole,
    avg({number}) filter (where {usable} and {number} > 0) as mean_above_zero,
    skewness({number}) filter (where {usable}) as skew
from source
