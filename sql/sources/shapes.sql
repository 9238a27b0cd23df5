-- One row per column, shape of value, unit and mark.
-- A number's shape says what it proves: point and comma are fractions with that decimal mark,
-- point_whole (1,234,567) and comma_whole prove it by their thousands, and two_way_point (1.234)
-- and two_way_comma prove nothing.
with flagged as (
    select
        *,
        regexp_matches(value, '[0-9]') and length(value) < 60 as has_digit,
        regexp_full_match(value, {plain_number}) as is_plain,
        has_digit and not is_plain as is_dressed,
        if(is_dressed, regexp_replace(value, {bound}, '', 'g'), value) as unbounded
    from {spellings}
),

with_unit as (
    select
        *,
        if(is_dressed, regexp_extract(unbounded, {unit_before}, 1), '') as before,
        if(is_dressed, regexp_extract(unbounded, {unit_after}, 1), '') as after,
        case when is_plain then value when has_digit then {bare} end as bare
    from flagged
),

matched as (
    select
        *,
        regexp_full_match(bare, {point_number}) as fits_point,
        regexp_full_match(bare, {comma_number}) as fits_comma
    from with_unit
),

shaped as (
    select
        *,
        case
            when is_dressed and regexp_matches(value, {moment}) then 'moment'
            when is_dressed and regexp_matches(value, {date_like}) and not contains(value, ' - ')
                then 'date_like'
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
            when is_accounting_zero then 'zero'
            when regexp_full_match(value, {non_finite}) then 'non_finite'
            when regexp_full_match(value, {no_value}) then 'blank'
            when not has_digit then 'word'
            when {clock} is not null then 'time'
            when regexp_full_match(lower(value), {duration}) then 'duration'
            when regexp_full_match(value, '[A-Za-z0-9][-\w/]*') then 'label'
            else 'word'
        end as shape,
        coalesce(fits_point or fits_comma, false) and shape not in ('moment', 'date_like')
            as is_number
    from matched
)

select
    slot,
    shape,
    if(is_number, before, '') as unit_before,
    -- "1 year" and "2 years" have one unit, and so have 1st and 2nd.
    case
        when not is_number then ''
        else regexp_replace(regexp_replace(after, '^([a-z]{2,})s$', '\1'), '^(st|nd|rd)\b', 'th')
    end as unit_after,
    case
        when is_number and unbounded != value then 'bound'
        when is_number and regexp_matches(bare, '^0\d') then 'padded'
        else ''
    end as mark,
    sum(n) as n_rows,
    count(*) as n_spellings,
    -- A cast skips spaces, but no other padding.
    sum(if(is_plain and not is_oddly_padded, n, 0)) as plain,
    sum(if(is_plain and regexp_full_match(value, {day_number}), n, 0)) as day_numbers,
    sum(if(is_dressed and regexp_full_match(lower(value), {duration}), n, 0)) as durations,
    sum(if(is_untidy, n, 0)) as untidy,
    min(length(value)) as shortest,
    max(length(value)) as longest,
    min(value, 3) as examples
from shaped
group by all
order by slot, shape, unit_before, unit_after, mark
