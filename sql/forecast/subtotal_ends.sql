-- The total of one series keeps that series' own interval.
with single as (
    select _period, low, high from forecasts
    union all
    select _period, low, high from backtests where model = $model and part = 'holdout'
),

chosen as (
    select
        ends."row",
        coalesce(single.low, if(below is null, null, greatest(predicted + below, $lowest))) as low,
        coalesce(single.high, predicted + above) as high
    from ends
    inner join subtotals on ends."row" = subtotals.rowid
    left join (from single where (select count(*) from series) = 1) as single using (_period)
)

update subtotals set low = chosen.low, high = chosen.high from chosen where subtotals.rowid = chosen."row"
