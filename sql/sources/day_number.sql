case
    when not regexp_full_match({text}, {shape}) then null
    when regexp_full_match({text}, '\d{8}') then try_strptime({text}, '%Y%m%d')
    else timestamp '1899-12-30' + to_seconds(round(cast({text} as double) * 86400))
end
