-- One row per row asked about and direction: the terms that push it furthest.
select
    place,
    weight > 0 as raises,
    arg_max(term, (abs(weight), term), {most}) as terms
from (
    select place, term, [{weights}][output] as weight
    from asked
    inner join words_rows using (_row)
    inner join words_texts on words_texts.given = words_rows.text
    inner join words_terms using (id)
    inner join words_weighed using (term)
    where regexp_full_match(term, $readable)
    qualify abs(weight) >= {share} * max(abs(weight)) over (partition by place, weight > 0)
)
group by all
