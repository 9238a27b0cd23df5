case
    when {text} >= 'A' or {text} between '0' and '<' then {text}
    when regexp_matches({text}, {formula}) and not regexp_full_match({text}, {harmless})
        then '''' || {text}
    else {text}
end
