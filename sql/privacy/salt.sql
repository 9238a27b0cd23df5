select md5(string_agg(first_rows::varchar, '' order by _row))
        from (from source where _row < 20) as first_rows
