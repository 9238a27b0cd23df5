-- One row per text and term: a word, or two neighbouring words with a space between them.
select distinct
    id,
    unnest(array[word, word || ' ' || next_word]) as term
from (
    select
        id,
        unnest(words) as word,
        unnest(words[2:]) as next_word
    from (
        select
            id,
            regexp_split_to_array(regexp_replace(' ' || text || ' ', {alone}, ' \1 ', 'g'), {spaces}) as words
        from {texts}
    ) as split
) as neighbours
