(
    select
        case
            when written ~* {no_value} then null
            when written ~ '^[2-5][0-9]{4}(\.[0-9]+)?$'
                then timestamp '1899-12-30' + round(written::float8 * 86400) * interval '1 second'
            when iso ~ '^[0-9]{4}-[0-9]{2}$' then (iso || '-01')::timestamp
            when iso ~ ':[0-9.]+ ?([AaPp][Mm] ?)?(UTC|GMT)?[+-][0-9:]+$'
                then regexp_replace(iso, 'UTC|GMT', '')::timestamptz at time zone 'UTC'
            else {by_format}
        end
    from btrim({text}, e' \t\r\n') as written
    cross join regexp_replace(written, '^([0-9]{1,2})[-/. ]+([A-Za-z]+)[-/., ]+([0-9]{2,4})', '\3-\2-\1') as named
    cross join regexp_replace(named, '^([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]+)', {order}) as turned
    cross join regexp_replace(
        regexp_replace(turned, '^(69|[7-9][0-9])(?=-[0-9A-Za-z])', '19\1'), '^([0-9]{2})(?=-[0-9A-Za-z])', '20\1'
    ) as iso
)
