-- This run's row of history, as far as it is known before any comparison.
insert into history by name
with holdout as (
    select metrics.*
    from metrics
    semi join run_info using (metric)
    where metrics.part = 'holdout'
)

select
    run_info.run,
    run_info.started,
    run_info.target,
    run_info.task,
    $positive as positive,
    $forecast as forecast,
    run_info.split,
    run_info.metric,
    $definition as definition,
    $higher_is_better as higher_is_better,
    coalesce((
        select min(history.run)
        from history
        where
            (history.target, history.task, history.split, history.metric)
            = (run_info.target, run_info.task, run_info.split, run_info.metric)
            and history.positive is not distinct from $positive
            and history.definition is not distinct from $definition
            and history.forecast is not distinct from $forecast
    ), run_info.run) as series,
    run_info.model,
    holdout.value as score,
    holdout.low,
    holdout.high,
    (select naive.value from naive_scores as naive where naive.metric = run_info.metric) as baseline,
    run_info.rows_read,
    run_info.rows_labelled,
    (
        select bit_xor(hash(scored._row, scored.actual::varchar))::varchar
        from predictions as scored
        where scored.model = run_info.model
    ) as holdout,
    run_info.fingerprint,
    $signature as signature,
    $choices as choices
from run_info
inner join holdout on run_info.model = holdout.model
