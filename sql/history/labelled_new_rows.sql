-- One row per new row that can be scored, up to a limit. Rows of one unit are resampled together.
with labelled as (
    select
        given._row,
        ({target})::double as target,
        ({weight})::double as weight,
        given.{unit} as unit
    from ({rows}) as given
    semi join {new_rows} using (_row)
)

select * replace (dense_rank() over (order by unit) as unit)
from labelled
where target is not null and weight > 0
order by hash(_row)
limit {most}
