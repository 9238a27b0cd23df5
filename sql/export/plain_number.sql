(
    select
        case
            when pg_typeof({value})::text !~ 'text|char' then {value}::text
            when {value}::text ~ {zero} then '0'
            when bare ~ {usual} then translate(bare, {usual_marks}, '.')
            when bare ~ {unusual} then translate(bare, {unusual_marks}, '.')
        end{scale}
    from regexp_replace(
        btrim(translate(regexp_replace(btrim({text}), {around}, '', 'g'), U&'０１２３４５６７８９．，−–’\00a0\202f\2009\0009', '0123456789.,--''    ')),
        '^\( *(.*[^ ]) *\)$|^([^-]+)-$',
        '-\1\2'
    ) as bare
)
