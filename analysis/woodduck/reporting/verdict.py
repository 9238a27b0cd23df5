"""The sentences that say how good the model is, each figure beside the best naive guess's."""

from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.reporting.related import inputs_words
from woodduck.reporting.run import RunFacts
from woodduck.wording.formats import decimals_for, percent
from woodduck.wording.prose import (
    capitalised,
    counted,
    in_a_sentence,
    listed,
    named,
    names,
    together,
)

MOST_CLASSES_NAMED = 5


def score_sentence(run: RunFacts) -> str:
    """For the terminal, and summary.json."""
    show, naive = run.format(), run.naive_score()
    stated = f"{run.metric.title} {run.score().stated(show)}"
    rows = counted(run.scored_rows, "held-out row")
    score = f"{named(run.chosen.model)} predicts {run.target} with {stated} on {rows}"
    if naive and not _is_the_best_guess(run):
        score += f", against {show(naive.value)} for the baseline ({naive.guess})"
    verdict = _verdict(run)
    return together(
        f"{verdict}: {score}." if verdict else f"{score}.", _without_suspects(run, run.info.metric)
    )


def lead(run: RunFacts) -> str:
    """For a reader who knows no metric: the average miss, or the share that it gets right."""
    metric, rows = run.task.plain_metric.name, counted(run.scored_rows, "row")
    result = _plainly(run, run.score(metric).value, " on average")
    columns = inputs_words(run)
    verdict = _verdict(run)
    warning = verdict and f"{verdict}, so {_advice(run)}."
    if run.chosen.kind == "baseline":
        constant = run.chosen.estimator is not None
        how = (
            "making the same guess every time"
            if constant
            else in_a_sentence(run.chosen.description)
        )
        return together(
            warning if constant or not _is_the_best_guess(run) else f"{verdict}.",
            f"Nothing found in {columns} predicts {_subject(run)} better than {how}, which",
            f"{result} on {rows} set aside.",
            not _is_the_best_guess(run) and _against_naive(run, run.info.metric),
        )
    if run.metric.sql and (score := run.score().value) is not None:
        # The study has said what counts, and the plain figure may well be given up for it.
        metric = run.info.metric
        result = f"scores {run.format()(score)} by {run.metric.title} ({run.metric.direction})"
    return together(
        warning,
        f"The model predicts {_subject(run)} from {columns}. On {rows} that it has never seen, it",
        f"{result}.",
        _against_naive(run, metric),
        _own_threshold(run),
        _on_balance(run, metric),
        _without_suspects(run, metric),
        any(row.kind == "near_perfect" for row in run.findings)
        and "That may be too good to be true: see what to distrust, "
        f"{'below' if run.alone else 'above'}.",
    )


def _own_threshold(run: RunFacts) -> str:
    threshold = run.info.threshold
    if threshold is None or not run.metric.sql or run.metric.judges != "calls":
        return ""
    least = percent(threshold, decimals_for(100 * min(threshold, 1 - threshold)))
    return f"The model predicts {run.positive} where its chance is {least} or more."


def in_brief(run: RunFacts) -> str:
    """The verdict on one of several targets, whose scores stand beside it."""
    verdict = _verdict(run)
    if not verdict:
        verdict = _success(run)
    elif run.chosen.estimator is not None or not _is_the_best_guess(run):
        verdict += f", so {_advice(run)}"
    return together(f"{verdict}.", _without_suspects(run, run.info.metric))


def _success(run: RunFacts) -> str:
    """A model can win by its own metric, and yet lose by the plain one."""
    metric = run.task.plain_metric
    ours, naive = run.score(metric.name).value, run.naive_score(metric.name)
    result = _plainly(run, ours, " on average")
    if not naive or not run.naive_score():
        return f"The model {result}"
    joiner = "but" if metric.as_loss((ours or 0) - naive.value) > 0 else "and"
    return (
        f"The model reliably beats the baseline by {run.metric.title}, {joiner} {result}, against "
        f"{run.plain_format(naive.value)} for {naive.guess}"
    )


def _plainly(run: RunFacts, value: float | None, ending: str = "") -> str:
    score = run.plain_format(value)
    return (
        f"is right {score} of the time"
        if run.task.plain_metric.is_share
        else f"misses by {score}{ending}"
    )


def _subject(run: RunFacts) -> str:
    if len(run.classes) > MOST_CLASSES_NAMED:
        return f"{run.target} (one of {counted(len(run.classes), 'class', 'classes')})"
    labels = [named(run.class_name(index)) for index in range(len(run.classes))]
    return f"{run.target} ({listed(labels, 'or')})" if labels else run.target


def _is_the_best_guess(run: RunFacts) -> bool:
    naive, show = run.naive_score(), run.format()
    return run.chosen.kind == "baseline" and (
        not naive or show(naive.value) == show(run.score().value)
    )


def beats_the_baseline(run: RunFacts) -> bool:
    return bool(run.naive_score()) and not _verdict(run)


def _verdict(run: RunFacts) -> str:
    """Nothing, if the chosen model reliably beats every naive guess."""
    naive = run.naive_score()
    if not naive or (naive.verdict == "better" and run.chosen.kind != "baseline"):
        return ""
    if naive.verdict == "worse":
        return "The chosen model is worse than the baseline"
    better = any(not m.close_to_best and run.loss(m) < run.loss(run.chosen) for m in run.fitted())
    who = "The chosen model does not reliably beat" if better else "No model reliably beats"
    return f"{who} the baseline"


def _advice(run: RunFacts) -> str:
    """A tie with last year's figures is no disgrace, as one with a constant is."""
    naive, constant = run.naive_score(), run.baseline
    if naive and naive.verdict == "tie" and constant and not constant.close_to_best:
        beats_constant = run.loss(run.chosen) < run.loss(constant)
        if beats_constant and run.metric.judges != "calls":
            return "a naive guess may serve as well"
    return "do not rely on these predictions"


def _against_naive(run: RunFacts, metric: str) -> str:
    if not (naive := run.naive_score(metric)):
        return ""
    value = run.format(metric)(naive.value)
    verb = f"score {run.metric.title}"
    if metric == run.task.plain_metric.name:
        verb = "score" if run.task.plain_metric.is_share else "miss by"
    elif run.metric.sql:
        verb, value = "score", f"{value} by {run.metric.title}"
    return f"{capitalised(naive.guess)} would {verb} {value}."


def _on_balance(run: RunFacts, metric: str) -> str:
    """Where the plain figure and the run's own metric disagree, give both, and say why."""
    plain, own = run.naive_score(metric), run.naive_score()
    if not plain or not own or metric == run.info.metric:
        return ""
    show, ours = run.format(), run.score(metric).value or 0
    loses = run.task.plain_metric.as_loss(ours - plain.value) > 0
    figures = f"{show(run.score().value)}, against {show(own.value)} for {own.guess}"
    if own.verdict != "better":
        return "" if loses else f"By {run.metric.title}, which chose it, it scores {figures}."
    if not loses:
        return ""
    why = ""
    if run.metric.rewards_totals and not run.metric.sql:
        bias = run.score("total_bias").value
        here = "" if bias is None else f" ({percent(abs(bias), 1)} off here)"
        why = f" It aims at the right total{here}, not at the typical row."
    elif run.positive and run.info.threshold != run.task.default_threshold:
        why = " Its threshold accepts more mistakes of one kind, to make fewer of the other."
    return (
        f"By that measure the model is worse than the naive guess.{why} By {run.metric.title}, "
        f"which chose it, it is better: {figures}."
    )


def is_doubted(run: RunFacts) -> bool:
    return any(row.kind in ("suspicious", "near_perfect") for row in run.findings)


def suspects(run: RunFacts) -> list[str]:
    return [name for row in run.findings if row.kind == "suspicious" for name in row.columns]


def _without_suspects(run: RunFacts, metric: str) -> str:
    if not (columns := suspects(run)):
        return ""
    doubt = f"{names(columns, 3)} may give the answer away"
    if WITHOUT_SUSPECTS not in run.models:
        return f"{doubt}: see what to distrust."
    score, show = run.score(metric, run.models[WITHOUT_SUSPECTS]), run.format(metric)
    result = f"scores {run.metric.title} {score.stated(show)}"
    if metric != run.info.metric:
        result = _plainly(run, score.value)
    return f"But {doubt}: without {'them' if columns[1:] else 'it'}, the model {result}."
