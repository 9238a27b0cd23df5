(
    select
        case
            when pg_typeof({value})::text = 'interval'
                then extract(epoch from {value}::text::interval)::text
            when pg_typeof({value})::text !~ 'text|char|time' then written
            when written ~ {shape} then ({seconds})::text
        end
    from lower(btrim({text})) as written
)
