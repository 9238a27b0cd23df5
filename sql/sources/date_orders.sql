-- One row: how many of a column's values each order of day, month and year can read.
with days as (
    select
        regexp_replace(value, '[T ,]+\d\d?:\d\d.*', '') as day,
        bool_or(value != day) as has_time,
        sum(n) as n
    from {spellings}
    where slot = {slot}
    group by day
),

parsed as (
    select
        day as value,
        has_time,
        n,
        {no_order} as no_order,
        {day_first} as day_first,
        {month_first} as month_first,
        {year_first} as year_first,
        regexp_extract(value, '^(\d\d)\D\d\d?\D(\d\d)\b', ['first', 'last']) as short_parts
    from days
)

select
    coalesce(sum(n) filter (no_order is not null), 0) as fit_without_order,
    coalesce(sum(n) filter (day_first is not null), 0) as fit_day_first,
    coalesce(sum(n) filter (month_first is not null), 0) as fit_month_first,
    coalesce(sum(n) filter (year_first is not null), 0) as fit_year_first,
    count(*) filter (day_first != month_first) as two_way,
    coalesce(min(value) filter (day_first != month_first), min(value)) as example,
    count(*) filter (has_time) as with_time,
    coalesce(sum(n) filter (regexp_matches(value, '^\d\d?\.')), 0) as dotted,
    -- In 24/01/31, the part that takes fewer values may well be the year.
    fit_year_first >= greatest(fit_day_first, fit_month_first)
    and count(distinct short_parts.first) < count(distinct short_parts.last) as year_may_lead,
    -- Few tables hold the same days of one month alone, year after year.
    case
        when count(distinct year(day_first)) < 2 then null
        when count(distinct day(day_first)) = 1 and max(month(day_first)) - min(month(day_first)) >= 6
            then 'day-first'
        when count(distinct month(day_first)) = 1 and max(day(day_first)) - min(day(day_first)) >= 6
            then 'month-first'
    end as monthly_order,
    count(*) filter (day(no_order) <= 12 and day(no_order) != month(no_order)) as swappable,
    count(*) filter (day(no_order) > 12) as unswappable,
    count(*) filter (no_order is null and (day_first is null) != (month_first is null)) as one_way
from parsed
