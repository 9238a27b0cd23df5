-- Groups of holdout rows with reliably high error. "filter" picks each one's rows from source.
select s."filter", s."rows", s.error, s.ratio, s.share, list(c order by c.position) as conditions
from segments as s
inner join segment_conditions as c on s.segment = c.segment
group by s.segment, s."filter", s."rows", s.error, s.ratio, s.share
order by s.segment
