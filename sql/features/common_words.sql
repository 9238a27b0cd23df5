-- One row per common word of a text column, commonest first, with the rows that hold it.
with words as (
    select
        text_rows.place,
        unnest(list_distinct(string_split(left(texts.words, 2000), ' '))) as word
    from (select _row, {words} as words from {rows}) as texts
    inner join text_rows using (_row)
)

select
    word,
    list(place) as holders
from words
where length(word) between 2 and 30 and not regexp_matches(word, '\s')
group by word
having count(*) >= $fewest
order by count(*) desc, word
limit 300
