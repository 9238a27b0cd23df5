count(*) filter (
    case
        when {is_header} then true
        when trim(c0) > ' ' then false
        else trim(concat({columns}), e' \t' || chr(160) || chr(26)) = ''
    end
)
