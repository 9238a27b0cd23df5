-- One row per forecast: its series' level and spread in the last {window} periods.
with known as (
    select
        *,
        _lag - _step as _back
    from past.source
    where _lag - _step < {window}
)

select
    _row,
    avg({target}) filter (_back < {short}) as short_level,
    avg({target}) filter (_back < {cycle}) as cycle_level,
    avg({target}) filter (_back < {two_cycles}) as long_level,
    avg({target}) filter (_back < {four_seasons}) as four_season_level,
    avg({target}) filter (_back between {season} and {earlier_end}) as earlier_level,
    avg({target}) as window_level,
    stddev_pop({target}) as spread,
    avg(({target} = 0)::int) as zero_share{others}
from known
group by _row
