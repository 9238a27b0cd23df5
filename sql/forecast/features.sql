-- One row per forecast: the columns that models read. They predict how far the target will be from
-- _base, in units of _scale, so that one model serves series of any size.
with levels as (
    select
        _row,
        recent.* exclude (_row),
        lags.* exclude (_row),
        coalesce(cycle_level, window_level) as level,
        {base} as _base,
        nullif(greatest(spread, 0.02 * abs(window_level)), 0) as _scale
    from recent
    left join lags using (_row)
),

scaled as (
    select
        _row,
        _base,
        _scale,
        (same_1 - _base) / _scale as same_season_1,
        (same_2 - _base) / _scale as same_season_2,
        (same_3 - _base) / _scale as same_season_3,
        (same_4 - _base) / _scale as same_season_4,
        (list_median([same_1, same_2, same_3, same_4]) - _base) / _scale as same_season_median,
        same_spread / _scale as same_season_spread,
        (same_1 + level - earlier_level - _base) / _scale as same_season_moved,
        (level - _base) / _scale as level_gap,
        (last_1 - level) / _scale as last_value_1,
        (last_2 - level) / _scale as last_value_2,
        (last_3 - level) / _scale as last_value_3,
        (last_1 - earlier_last) / _scale as change_of_last,
        (last_three - earlier_three) / _scale as change_of_last_three,
        (level - earlier_level) / _scale as change_of_level,
        (short_level - level) / _scale as short_gap,
        (long_level - level) / _scale as long_gap,
        (window_level - level) / _scale as window_gap,
        level / _scale as level_size,
        _base / _scale as base_size,
        zero_share{scaled}
    from levels
)

select
    source._row,
    source._step,
    scaled.* exclude (_row){others}
from source
left join scaled using (_row){joins}
