-- One row per group of one column, and class: the chosen model on the group's holdout rows.
from scores_by
where name = {name}
order by position, class
