-- One row: a text column's usual number of words, and its number of values with digits left out.
-- In a script with no spaces, three characters count as a word.
select
    1 + median(
        length(words) - length(replace(words, ' ', ''))
        + length(regexp_replace(words, '[^\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+', '', 'g')) // 3
    ) as words,
    count(distinct regexp_replace(words, '[0-9]+', '', 'g')) as wordings
from (select {column}::varchar as words from {rows})
