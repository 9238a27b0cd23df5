-- One row: a text column's usual number of words, and its number of values with digits left out.
select
    1 + median(length(words) - length(replace(words, ' ', ''))) as words,
    count(distinct regexp_replace(words, '[0-9]+', '', 'g')) as wordings
from (select {column}::varchar as words from {rows})
