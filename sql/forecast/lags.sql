-- One row per forecast: its series' last values, and its last four at the same point of the season.
with known as (
    select
        *,
        _lag - _step as _back,
        _lag % {season} = 0 and _lag - _step < {four_seasons} as _same
    from past.source
    where
        _lag - _step in ({backs})
        or (_lag % {season} = 0 and _lag - _step < {four_seasons}){further}
)

select
    _row,
    max({target}) filter (_back = 0) as last_1,
    max({target}) filter (_back = 1) as last_2,
    max({target}) filter (_back = 2) as last_3,
    max({target}) filter (_back = {season}) as earlier_last,
    avg({target}) filter (_back < 3) as last_three,
    avg({target}) filter (_back between {season} and {season} + 2) as earlier_three,
    max({target}) filter (_same and _back // {season} = 0) as same_1,
    max({target}) filter (_same and _back // {season} = 1) as same_2,
    max({target}) filter (_same and _back // {season} = 2) as same_3,
    max({target}) filter (_same and _back // {season} = 3) as same_4,
    avg({target}) filter (_same) as same_mean,
    stddev_pop({target}) filter (_same) as same_spread{others}
from known
group by _row
