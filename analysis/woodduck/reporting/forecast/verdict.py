"""The sentences that say what is forecast, and how the model did against the seasonal naive one."""

from woodduck.reporting.forecast.facts import ForecastFacts, Sum
from woodduck.wording.formats import compact, count, percent
from woodduck.wording.prose import in_a_sentence, named, together

_VERDICTS = {"better": "reliably beat", "tie": "did not reliably beat", "worse": "did worse than"}


def headline(run: ForecastFacts) -> str:
    """For the terminal, and summary.json."""
    return together(_outlook(run), _tested(run, named(run.chosen.model)))


def lead(run: ForecastFacts) -> str:
    return together(_outlook(run), _tested(run, "the model"))


def _outlook(run: ForecastFacts) -> str:
    ahead = run.periods.span(run.origin + 1, run.end)
    what = f"{run.target} for {ahead}"
    if not run.is_single:
        what += f", over {count(run.counts.forecast)} series,"
    if not run.total.rows:
        return f"This is a forecast of {what.rstrip(',')}."
    (total,) = run.total.rows
    verb = "is" if total.forecasts == 1 else "adds up to"
    return (
        f"The forecast of {what} {verb} {compact(total.predicted)}{_against_the_past(run, total)}."
    )


def _against_the_past(run: ForecastFacts, total: Sum) -> str:
    if 2 * total.paired < total.forecasts or total.paired < run.fewest_rows:
        return ""
    past, whole = compact(total.paired_past), total.paired == total.forecasts
    # Series that have since ended are in the past's real total, but not in this one.
    same = " for the same series" if run.counts.forecast < run.counts.series else ""
    when = f"in {run.like_span}"
    if whole and total.change is None:
        return f", against {past}{same} {when}"
    if whole:
        return f", {_more_or_less(total.change or 0)} the {past}{same} {when}"
    share = percent(total.paired / total.forecasts)
    part = f". The {share} of its values that have a match {when} come to"
    if total.change is None:
        return f"{part} {compact(total.paired_predicted)}, against {past} then"
    return f"{part} {_more_or_less(total.change)} then"


def _more_or_less(change: float) -> str:
    if abs(change) < 0.0005:
        return "about the same as"
    return f"{percent(abs(change), 1)} {'more' if change > 0 else 'less'} than"


def _tested(run: ForecastFacts, model: str) -> str:
    metric, periods = run.judge, run.origin - run.counts.holdout_origin
    show, naive = run.format(metric.name), run.naive_score(metric.name)
    last = run.periods.counted(periods) if periods > 1 else run.every
    score = f"{metric.title} {run.score(metric.name).stated(show)}"
    baseline = f"the seasonal naive forecast ({in_a_sentence(run.naive.description)})"
    if run.chosen is run.naive:
        return (
            f"No model beat {baseline} in validation, so that is the forecast. Tested on the last "
            f"{last}, it had {score}."
        )
    if not naive:
        return f"Tested on the last {last}, {model} had {score}."
    return (
        f"Tested on the last {last}, {model} {_VERDICTS[naive.verdict]} {baseline}: {score}, "
        f"against {show(naive.value)}."
    )
