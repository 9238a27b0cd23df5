-- One row per run, newest first. Only runs of this one's series have scores of the same kind.
select
    history.* replace (if(new_rows_scored >= {fewest}, new_rows_score, null) as new_rows_score),
    row_number() over (order by run) as place,
    series = last(series order by run) over () as comparable
from history
order by run desc
