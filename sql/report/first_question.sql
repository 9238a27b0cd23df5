-- One row per question that C4.5 or CHAID could have asked first, with its figures by name.
select feature, chosen, map(list(statistic), list(value)) as figures
from tree_statistics
where model = {model} and node = 0
group by feature, chosen
order by feature
