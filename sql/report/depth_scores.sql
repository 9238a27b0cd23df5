-- A single tree's scores as it is allowed to grow deeper.
select depth, metric, training, validation
from depth_scores
where isfinite(training) and isfinite(validation)
order by depth
