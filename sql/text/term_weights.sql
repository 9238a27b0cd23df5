-- One row per term. A word has the weight of its letter runs too, so a new word has one.
select
    term,
    sum(square * share * share) as square,
    {sums}
from (
    select term, 1::float8 as share, square, {outputs}
    from {weights}
    where kind in ('word', 'pair') and term in (select term from {terms})
    union all
    select word, 1 / sqrt(sqrt(length(word)::float8)), square, {outputs}
    from (
{letters}
    ) as letters
    inner join {weights} as known on known.kind = 'letters' and known.term = letters.run
) as parts
group by term
