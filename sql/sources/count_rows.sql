-- One row: how many rows were loaded, and how many of them may be blank or a second header.
select
    count(*) as loaded,
    count(*) filter (
        case
            when {is_header} then true
            when trim(c0) > ' ' then false
            else trim(concat({columns}), e' \t' || chr(160) || chr(26)) = ''
        end
    ) as suspect
from {relation}
