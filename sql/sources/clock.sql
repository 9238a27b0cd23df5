case
    when regexp_full_match({text}, '\d\d?\.\d\d(\.\d\d)?')
        then try_cast(replace({text}, '.', ':') as time)
    when not regexp_full_match({text}, {shape}) then null
    when {text} ilike '%m'
        then cast(try_strptime(replace({text}, ' ', ''), ['%I:%M%p', '%I:%M:%S%p']) as time)
    else try_cast({text} as time)
end
