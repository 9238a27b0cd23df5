"""Page one: what is forecast, how well that went before, and what to distrust."""

from collections.abc import Iterator

from woodduck.reporting.blocks import KeyFigure, KeyFigures, Paragraph, Points, ReportSection
from woodduck.reporting.forecast.facts import ForecastFacts
from woodduck.reporting.forecast.pictures import the_total
from woodduck.reporting.forecast.verdict import lead
from woodduck.reporting.sections.answer import introduction, is_on_page_one
from woodduck.tasks.metrics import METRICS
from woodduck.tasks.metrics.amounts import NOTABLE_BIAS
from woodduck.wording.formats import count, percent
from woodduck.wording.prose import capitalised, counted, names, together

# With fewer values in the test, luck has a large part in the score.
_FEW_VALUES = 30


def the_answer(run: ForecastFacts) -> ReportSection:
    others = (name for name in run.scored_besides(run.task.key_metrics) if name != run.judge.name)
    return ReportSection(
        "The answer",
        [
            Paragraph(lead(run), "lead"),
            *the_total(run),
            KeyFigures([_key_figure(run, name) for name in [run.judge.name, *others][:3]]),
            *introduction(run),
            Points("How it was tested", [_testing(run)]),
            Points("What to distrust", list(_caveats(run)), "caution"),
        ],
    )


def _key_figure(run: ForecastFacts, metric: str) -> KeyFigure:
    show, score, naive = run.format(metric), run.score(metric), run.naive_score(metric)
    lines = [f"95% interval {score.span(show)}"] if score.interval else []
    if naive and run.chosen is not run.naive:
        tie = " (a tie)" if naive.verdict == "tie" else ""
        lines.append(f"seasonal naive: {show(naive.value)}{tie}")
    about = METRICS[metric]
    return KeyFigure(capitalised(about.title), show(score.value), lines, about.meaning)


def _testing(run: ForecastFacts) -> str:
    counts, setup = run.counts, run.setup
    earlier = counted(run.info.folds, "earlier origin")
    taken = {"zero": "0", "unknown": "unknown, not as 0"}.get(setup.absent or "")
    return together(
        "A backtest forecasts from a past date, its origin, with what was known by then."
        if not run.periods.counter
        else "A backtest forecasts from a past point, its origin, with what was known by then.",
        f"{len(run.fitted())} models were compared from {earlier}, by {run.metric.title}",
        f"({run.metric.direction}).",
        f"The scores above are from the last origin, {run.periods.name(counts.holdout_origin)},",
        f"on {counted(counts.holdout_values, 'later value')} that took no part in any choice.",
        taken
        and f"In a series, any {run.every} with no row was taken as {taken}. {setup.absent_reason}",
    )


def _caveats(run: ForecastFacts) -> Iterator[str]:
    yield from (row.message for row in run.findings if is_on_page_one(row))
    if run.judge is not run.metric:
        yield (
            f"{run.metric.title} is not defined for these values, which never changed or add up to "
            f"nothing, so {run.judge.title} is shown instead."
        )
    if (naive := run.naive_score(run.judge.name)) and naive.verdict == "worse":
        yield "From the last origin, the seasonal naive forecast did better than the model."
    yield from filter(None, [_known_columns(run), _sums(run)])
    if untested := run.counts.untested:
        yield (
            f"{count(untested)} of the {count(run.counts.forecast)} series that are forecast had "
            "no test from the last origin, for want of values before or after it."
        )
    if run.counts.holdout_values < _FEW_VALUES:
        values = counted(run.counts.holdout_values, "value")
        yield f"The last test has only {values}, so luck has a large part in its scores."
    yield (
        "The forecast carries past patterns on. Neither it nor its intervals allow for a change "
        "of a kind that the history has not seen."
    )


def _known_columns(run: ForecastFacts) -> str:
    known = [name for name in run.setup.known_columns if run.columns[name].used]
    if not (known and run.reads_columns):
        return ""
    return (
        f"The backtests used the actual values of {names(known)}. If the future's values are "
        "themselves forecasts or plans, as with weather, expect larger errors than these."
    )


def _sums(run: ForecastFacts) -> str:
    bias = run.score("total_bias")
    off = bias.value is not None and (
        f"From the last origin, the sum of the forecasts was {percent(abs(bias.value), 1)} "
        f"{'above' if bias.value > 0 else 'below'} what happened."
    )
    if run.metric.rewards_totals:
        is_notable = abs(bias.value or 0) >= NOTABLE_BIAS
        return together(is_notable and off)
    return together(
        f"{run.metric.title} rewards medians, and a sum of medians can be far from the real total.",
        off,
        "For totals, choose the metric rmse.",
    )
