-- One row per actual and predicted class, commonest first.
{chosen}

select truth.class as actual, guess.class as predicted, sum(weight) as weight, count(*) as "rows"
from chosen
inner join target_classes as truth on chosen.actual::varchar = truth.label
inner join target_classes as guess on chosen.predicted::varchar = guess.label
group by all
order by 3 desc, 1, 2
