-- One row per period in a series' life that could have a row, but has none.
select
    series._series,
    periods._period,
    0::double as {target}
from {schema}.series as series
inner join {census} as census on series._series = census._series
cross join {schema}.periods as periods
where
    periods._expected
    and case
        when periods._period between series._first and series._last
            then get_bit(census._written, periods._period) = 0
    end
