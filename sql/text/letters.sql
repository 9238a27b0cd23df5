-- One row per word and run of three or four letters in it. Its ends count.
select
    word,
    substr(spaced, place, size) as run
from (
    select
        term as word,
        ' ' || term || ' ' as spaced,
        {places} as place
    from (select distinct term from {terms} where strpos(term, ' ') = 0) as words
) as places
cross join (values (3), (4)) as sizes (size)
where place + size <= length(spaced) + 1
