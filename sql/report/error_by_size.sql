-- The holdout in bands by the size of the target, and each band's part of the total error.
{chosen},

ranked as (
    select
        *,
        -- Equal targets share a band, by the middle of their rows: most may be 0.
        (sum(weight) over (order by actual) - sum(weight) over (partition by actual) / 2)
        / sum(weight) over () as rank,
        predicted - actual as error,
        ln(1 + greatest(predicted, 0)) - ln(1 + greatest(actual, 0)) as log_error
    from chosen
)

select
    min(actual) as low,
    max(actual) as high,
    avg(actual) as mean,
    count(*) as "rows",
    sum(weight) / sum(sum(weight)) over () as share,
    weighted_avg(error, weight) as bias,
    weighted_avg(abs(error), weight) as mae,
    sum(weight * abs(error)) / sum(sum(weight * abs(error))) over () as absolute,
    sum(weight * error ^ 2) / sum(sum(weight * error ^ 2)) over () as squared,
    sum(weight * log_error ^ 2) / sum(sum(weight * log_error ^ 2)) over () as logarithmic
from ranked
group by greatest(ceil({bands} * rank - 1e-9), 1)
order by low
