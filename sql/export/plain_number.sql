(
    select
        case
            when pg_typeof({value})::text !~ 'text|char' then {value}::text
            when bare ~ {usual} then translate(bare, {usual_marks}, '.')
            when bare ~ {unusual} then translate(bare, {unusual_marks}, '.')
        end || case when {value}::text like '%\%%' then {scale} else '' end
    from regexp_replace(
        btrim(translate(replace({value}::text, {unit}, ''), U&'０１２３４５６７８９．，−–’\00a0\202f\2009\0009', '0123456789.,--''    ')),
        '^\( *(.*[^ ]) *\)$|^([^-]+)-$',
        '-\1\2'
    ) as bare
)
