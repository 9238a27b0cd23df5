-- One row: how many series there are, and how many were forecast and tested.
with tested as (
    from backtests where model = {model}
),

ahead as (
    select distinct _series from forecasts where prediction is not null
)

select
    (select count(*) from series) as series,
    (select count(*) from ahead) as forecast,
    (select count(*) from ahead anti join (from tested where part = 'holdout') using (_series)) as untested,
    max(_period - step) as holdout_origin,
    count(*) filter (part = 'holdout') as holdout_values,
    count(distinct _series) filter (part = 'holdout') as holdout_series,
    count(distinct _series) filter (part = 'validation') as validation_series
from tested
