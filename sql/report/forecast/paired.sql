
    select ours.*, naive.predicted as baseline
    from (from backtests where model = {model}) as ours
    inner join (from backtests where model = {naive}) as naive using (part, _series, _period, step)
