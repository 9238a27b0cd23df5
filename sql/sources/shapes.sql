-- One row per column, shape of value and unit.
-- A number's shape says what it proves: point and comma are fractions with that decimal mark,
-- point_whole (1,234,567) and comma_whole prove it by their thousands, and two_way_point (1.234)
-- and two_way_comma prove nothing.
with flagged as (
    select
        *,
        regexp_matches(value, '[0-9０-９]') as has_digit,
        regexp_full_match(value, {plain_number}) as is_plain
    from {spellings}
),

with_unit as (
    select
        *,
        case
            when is_plain or not has_digit then ''
            else regexp_extract(value, {unit_before}, 1) || regexp_extract(value, {unit_after}, 1)
        end as unit
    from flagged
),

stripped as (
    select
        *,
        case when is_plain then value when has_digit and length(value) < 60 then {bare} end as bare
    from with_unit
),

matched as (
    select
        *,
        regexp_full_match(bare, {point_number}) as fits_point,
        regexp_full_match(bare, {comma_number}) as fits_comma
    from stripped
),

shaped as (
    select
        *,
        case
            when fits_point and regexp_matches(bare, '^0\d') then 'code'
            when fits_point and fits_comma
                then case
                    when regexp_matches(bare, '[eE]') then 'point'
                    when contains(bare, '.') then 'two_way_point'
                    when contains(bare, ',') then 'two_way_comma'
                    when length(regexp_replace(bare, '\D', '', 'g')) > 18 then 'long'
                    else 'whole'
                end
            when fits_point then if(regexp_full_match(bare, {point_whole}), 'point_whole', 'point')
            when fits_comma then if(regexp_full_match(bare, {comma_whole}), 'comma_whole', 'comma')
            when regexp_full_match(value, {non_finite}) then 'non_finite'
            when regexp_full_match(value, {no_value}) then 'blank'
            when not has_digit then 'word'
            when regexp_matches(value, {moment}) then 'moment'
            when {clock} is not null then 'time'
            when regexp_full_match(value, '[A-Za-z0-9][-\w/]*') then 'label'
            else 'word'
        end as shape
    from matched
)

select
    slot,
    shape,
    if(fits_point or fits_comma, unit, '') as number_unit,
    sum(n) as n_rows,
    count(*) as n_spellings,
    -- A cast skips spaces, but no other padding.
    sum(if(is_plain and not is_oddly_padded, n, 0)) as plain,
    sum(if(is_plain and regexp_full_match(value, {day_number}), n, 0)) as day_numbers,
    sum(if(is_untidy, n, 0)) as untidy,
    min(length(value)) as shortest,
    max(length(value)) as longest,
    min(value) as example
from shaped
group by all
order by all
