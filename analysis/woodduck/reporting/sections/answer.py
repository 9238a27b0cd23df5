"""Page one: what was found, what to do about it, how that was tested and what to distrust."""

import math
from collections.abc import Iterator

from woodduck.evaluation.totals import total_findings
from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.reporting.blocks import (
    Block,
    KeyFigure,
    KeyFigures,
    Paragraph,
    Points,
    ReportSection,
    in_pairs,
)
from woodduck.reporting.conditions import segment_words
from woodduck.reporting.decision import Decision
from woodduck.reporting.related import shares_by_table
from woodduck.reporting.rows import FindingRow
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections.opening_chart import opening_chart
from woodduck.reporting.sections.question import moments_of, the_question
from woodduck.reporting.sections.tables import hindsight_caveat
from woodduck.reporting.verdict import lead
from woodduck.wording.formats import count, decimals_for, fixed, percent, short_time
from woodduck.wording.prose import (
    capitalised,
    counted,
    in_a_sentence,
    listed,
    named,
    names,
    together,
)

# Under this many rows, a score's interval is too wide to leave unmentioned.
SMALL_HOLDOUT = 200
# A driver with less of the importance is not worth a place on page one.
NOTABLE_SHARE = 0.02
# Under this mean, adding 1 to the target changes its ratios.
SMALL_TARGET = 10
# A class is called out if less of it than this is found.
MOSTLY_FOUND, WELL_FOUND = 0.5, 0.8
# Findings that are no warning on the terminal, but that the reader of page one should have.
_ON_PAGE_ONE = ("leak", "sampled", "total", "coverage", "few_units", "stretches", "large_groups")
_ONLY_THESE_ROWS = "The score holds only for rows like these."
_GAP = "select count(*) from splits where part = 'gap'"


def the_answer(run: RunFacts) -> ReportSection:
    caveats = [
        *own_caveats(run),
        *usual_caveat(run.target, "this score", has_drivers=bool(run.drivers)),
    ]
    decision = Decision(run)
    money = list(decision.money())
    # Where money is at stake, how often the model is right says little, and waits for its section.
    accuracy = [Paragraph(lead(run))] if decision.leads and not money else []
    return ReportSection(
        "The answer",
        [
            Paragraph(decision.finding() if decision.leads else lead(run), "lead"),
            *what_to_do(decision),
            *accuracy,
            *(money or [key_figures(run)]),
            *in_pairs(list(opening_chart(run, decision))),
            *introduction(run),
            *the_question(run),
            Points("How it was tested", [set_aside(run)]),
            Points("The main drivers", [main_drivers(run)]),
            Points("What to distrust", caveats or [_ONLY_THESE_ROWS], "caution"),
        ],
    )


def what_to_do(decision: Decision) -> list[Block]:
    advice, style = decision.advice(), "advice" if decision.is_sound else "caution"
    return [Points("What to do", [together(*advice)], style)] if advice else []


def left_from_page_one(run: RunFacts) -> list[Block]:
    """What a manager can do without opens the section on the models."""
    decision = Decision(run)
    if not decision.states_money:
        return [Paragraph(the_choice(run))]
    return [Paragraph(together(decision.leads and lead(run), the_choice(run))), key_figures(run)]


def key_figures(run: RunFacts) -> KeyFigures:
    metrics = [run.info.metric] if run.score().value is not None else []
    metrics += run.scored_besides([*run.own_metrics, *run.task.key_metrics])
    return KeyFigures([_key_figure(run, metric) for metric in metrics[:3]])


def introduction(run: RunFacts) -> list[Paragraph]:
    return [Paragraph(text) for text in (run.info.introduction or "").split("\n\n") if text.strip()]


def main_drivers(run: RunFacts) -> str:
    if (naive := run.naive_score()) and naive.verdict == "worse":
        return "The model does worse than a naive guess, so what it relies on says little."
    if not run.drivers:
        return "No single column reliably matters to the chosen model."
    first, *others = run.drivers[:4]
    rest = [
        f"{_driver(run, r.name)} ({percent(r.share)})" for r in others if r.share >= NOTABLE_SHARE
    ]
    if len(run.importance.rows) == 1:
        return f"The model has only {_driver(run, first.name)} to go on."
    leads, told = first is run.importance.rows[0], 1 + len(rest)
    # A larger share may be passed over, as it could be chance.
    skips = leads and run.drivers[:told] != list(run.importance.rows[:told])
    following = "Of what reliably matters, next" if skips else "Next"
    return together(
        "The" if leads else "Of what reliably matters, the",
        f"model relies most on {_driver(run, first.name)}, which has {percent(first.share)} of",
        "the total importance." if run.relations.tables else "the columns' total importance.",
        rest and f"{following} {'come' if rest[1:] else 'comes'} {listed(rest)}.",
        shares_by_table(run),
    )


def _driver(run: RunFacts, name: str) -> str:
    """Say what a study makes of a text column, which can't be a driver as it stands."""
    written = "select bool_and(generated) from sql_steps where for_features"
    if name not in run.columns or run.columns[name].role != "text" or run.db.value(written):
        return named(name)
    made = [feature.feature for feature in run.features.values() if name in feature.sources]
    return f"{named(name)} (through {names(made, 3)})" if made else named(name)


def _key_figure(run: RunFacts, metric: str) -> KeyFigure:
    show, score, naive = run.format(metric), run.score(metric), run.naive_score(metric)
    lines = [f"95% interval {score.span(show)}"] if score.interval else []
    if naive and run.chosen is not run.baseline:
        lines.append(f"best naive guess: {show(naive.value)}")
    if honest := run.models.get(WITHOUT_SUSPECTS):
        lines.append(f"without suspects: {show(run.score(metric, honest).value)}")
    about = run.metrics[metric]
    meaning = _as_a_factor(run, score.value or 0) if about.transform else about.meaning
    return KeyFigure(capitalised(about.title), show(score.value), lines, meaning)


def _as_a_factor(run: RunFacts, rmsle: float) -> str:
    """RMSLE compares 1 + each value, which is only the same as a ratio for larger targets."""
    factor = fixed(math.exp(min(rmsle, 700)), min(max(2, decimals_for(rmsle, 1)), 6))
    small = (run.profiles[run.info.target].mean or 0) < SMALL_TARGET
    return f"typically within a factor of {factor}{', on 1 + the target' if small else ''}"


def set_aside(run: RunFacts) -> str:
    info = run.info
    rows = f"{count(info.rows_holdout)} of the {counted(info.rows_labelled, 'row')}"
    multipliers = {"weight": info.weight_column, "exposure": info.exposure_column}
    multipliers["moment"] = info.as_of_column
    needed = listed([run.target, *(word for word, name in multipliers.items() if name)], "or")
    # Rows that have moments need no case for a split by time, and their folds may be random.
    so = "The" if info.as_of_column else "A random split would let the model see the future, so the"
    aside = {
        "random": f"{info.split_reason} So {rows} were set aside",
        "time": f"{info.split_reason} {so} "
        f"latest {rows}, from {short_time(info.holdout_from or '')} on, were set aside",
        "group": f"{info.split_reason} So the score is for values of "
        f"{named(info.group_column or '')} that are new to the model: {rows} were set aside",
        "file": f"The test file's {counted(info.rows_holdout, 'row')} were set aside",
    }[info.split]
    gap = run.db.value(_GAP)
    return together(
        (unlabelled := info.rows_read - info.rows_labelled)
        and f"{counted(unlabelled, 'row')} with no usable {needed} went unused"
        f"{'' if run.alone else ' for it'}.",
        f"{aside} and took no part in fitting or choosing.",
        run.scored_rows < info.rows_holdout and f"Of these, {count(run.scored_rows)} were scored.",
        gap
        and f"The tested models also went without {counted(gap, 'earlier row')} whose "
        f"{'window reaches' if gap == 1 else 'windows reach'} into that time.",
        info.weight_column and f"Scores and charts are weighted by {named(info.weight_column)}.",
    )


def the_choice(run: RunFacts) -> str:
    info, description = run.info, run.chosen.description.rstrip(".")
    gap = run.db.value(_GAP)
    left = counted(info.rows_labelled - info.rows_holdout - gap, "row")
    rest = f"the other {left}" if gap else "the training rows"
    return together(
        f"On {rest}," if info.rows_sampled == info.rows_labelled else f"On a sample of {rest},",
        f"{counted(len(run.fitted()), 'model')}, the naive baseline among them, were compared by",
        f"{run.metric.title} ({run.metric.direction}).",
        f"The choice was {named(run.chosen.model)}: {in_a_sentence(description)}.",
        run.metric.power and info.metric_reason,
        info.exposure_column
        and f"It predicts a rate, and multiplies that by {named(info.exposure_column)}.",
    )


def is_on_page_one(finding: FindingRow) -> bool:
    return bool(finding.warning or finding.kind in _ON_PAGE_ONE)


def own_caveats(run: RunFacts) -> Iterator[str]:
    shown = [row for row in run.findings if is_on_page_one(row)]
    yield from (row.message for row in shown)
    if not any(row.kind == "total" for row in shown):
        # A run of format 1 stored no such finding.
        yield from (finding.message for finding in total_findings(run.db, run.info.model))
    if run.relations.label and run.info.split == "random" and moments_of(run).moments > 1:
        yield "The split is random, so the model learned from the very times that it is tested on."
    if hindsight := hindsight_caveat(run):
        yield hindsight
    if run.scored_rows < SMALL_HOLDOUT:
        rows = counted(run.scored_rows, "row")
        yield f"The test has only {rows}, so the true score may lie anywhere in its interval."
    for segment in run.segments.rows[:1]:
        errs, much = ("is wrong", "often") if run.task.classifies else ("misses by", "much")
        yield (
            f"It {errs} {fixed(segment.ratio, 1)} times as {much} as usual where "
            f"{segment_words(run, segment)} ({counted(segment.rows, 'row')})."
        )
    # Advice says what its own rule misses, which need not be the threshold's.
    decision = Decision(run)
    if "classes" in run.task.report_parts and not (decision.is_asked and decision.is_sound):
        yield from _missed_classes(run)


def usual_caveat(target: str, score: str, *, has_drivers: bool) -> Iterator[str]:
    if has_drivers:
        yield (
            f"Expect {score} only on similar rows, and only if the drivers are known in advance. "
            f"Changing a driver may not change {target}."
        )


def _missed_classes(run: RunFacts) -> Iterator[str]:
    classes = run.class_scores.rows
    mostly_missed = sum(row.recall < MOSTLY_FOUND for row in classes)
    weakest = min(classes, key=lambda row: (row.recall, -row.rows), default=None)
    if mostly_missed > 1:
        yield f"It misses most of the rows in {mostly_missed} of the {len(classes)} classes."
    elif weakest and weakest.recall < WELL_FOUND:
        yield (
            f"It misses {percent(1 - weakest.recall)} of the {counted(weakest.rows, 'test row')} "
            f"{run.of_class(named(run.class_name(weakest.class_index)))}."
        )
