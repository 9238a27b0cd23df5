-- The histogram of errors. Its outermost bars also hold the few errors beyond them.
{chosen},

errors as (select predicted - actual as error, weight from chosen),

reach as (
    select
        -- In a small holdout, one wild error would be the 99th percentile.
        least(
            quantile_cont(abs(error), 0.99), nullif(8 * quantile_disc(abs(error), 0.75), 0)
        ) as farthest,
        coalesce(nullif(farthest, 0), 1) / 15 as width
    from errors
)

select
    least(greatest(round(error / width), -15), 15)::integer + 15 as bar,
    (bar - 15.5) * width as low,
    low + width as high,
    count(*) as "rows",
    sum(weight) as weight,
    sum(if(error > 0, weight, 0)) as too_high
from errors, reach
group by bar, width
order by bar
