(
    select given::bigint
    from cast({text} as numeric) as given
    where given = trunc(given) and abs(given) < 9e18
)
