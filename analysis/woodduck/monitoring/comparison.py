"""Did a change help? Two runs' scores on the rows that both held out, and where they differ."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from woodduck import sqltext
from woodduck.errors import WoodduckError, first_few
from woodduck.evaluation.gaps import FALSE_ALARM, Figure
from woodduck.evaluation.grouping import Group, groups_of
from woodduck.monitoring.pairing import FEWEST_SHARED, Matching, Pairs
from woodduck.problem.own_metrics.metric import stored_metric
from woodduck.tasks.metric import Metric
from woodduck.warehouse import Database, Record, stored_task
from woodduck.wording.formats import signed
from woodduck.wording.prose import counted

_MOST_COLUMNS, _MOST_SEGMENTS = 20, 5
# A study's own metric is a query for each group, and so slower.
_MOST_COLUMNS_BY_SQL = 6
# Of this many changes that do nothing, one seems to help, beyond chance, about one time in six.
_WEARING_RUNS = 8
# Parallel sums differ in their last digits from run to run.
_ROUNDING = 1e-9
_ADVICE = "Run both on the same data, with the same --split, --holdout and --seed, or one --test."


def compare_target(first: Database, second: Database) -> Record:
    """Each database is turned to the same target. The runs are called A and B."""
    [was], [now] = first.records("from run_info"), second.records("from run_info")
    _refuse_other_questions(first, second)
    metric, matching = stored_metric(second), Matching(first, second)
    holdout, validation = matching.pairs(), matching.pairs("validation_predictions")
    if not (held := paired_difference(holdout, metric)):
        raise WoodduckError(_why_not(holdout, matching, metric))
    validated = paired_difference(validation, metric)
    segments = _segments(holdout, metric) if any(held["interval"]) else []
    return {
        "headline": _headline(held, metric, now["target"]),
        "target": now["target"],
        "metric": metric.name,
        "better": "lower" if metric.lower_is_better else "higher",
        **held,
        "matched_by": matching.by,
        "validation": validated,
        "models": {"a": was["model"], "b": now["model"]},
        "gained": _strongest(segments, "better"),
        "lost": _strongest(segments, "worse"),
        "notes": [*_notes(was, now, holdout), *([] if validated else [_unvalidated(validation)])],
        **_wear(first, second),
    }


def _refuse_other_questions(first: Database, second: Database) -> None:
    was, now = stored_task(first), stored_task(second)
    if was.classifies != now.classifies:
        raise WoodduckError(
            f"A is a {was.name} run and B a {now.name} one, so no metric scores both. Give both "
            "the same --task."
        )
    if was.labels != now.labels:
        raise WoodduckError(
            f"The runs' classes differ, or which is the positive one: A has "
            f"{first_few(was.labels)}, and B has {first_few(now.labels)}. Give both the same "
            "classes and the same --positive."
        )


def paired_difference(pairs: Pairs, metric: Metric) -> Record | None:
    if len(pairs) < FEWEST_SHARED:
        return None
    was, now, _ = pairs.scores(metric)
    if not np.isfinite((change := now - was).value):
        return None
    low, high = change.interval
    if max(abs(low), abs(high)) <= _ROUNDING * abs(now.value):
        change, low, high = now - now, 0.0, 0.0
    is_real = low > 0 or high < 0
    return {
        "difference": change.value,
        "interval": [low, high],
        "verdict": _direction(metric, change.value) if is_real else "tie",
        "rows": len(pairs),
        "score_a": was.value,
        "score_b": now.value,
    }


def _direction(metric: Metric, change: float) -> str:
    return "worse" if metric.as_loss(change) > 0 else "better"


def _why_not(pairs: Pairs, matching: Matching, metric: Metric) -> str:
    if len(pairs) >= FEWEST_SHARED:
        return f"The {metric.title} is not defined on the holdout rows that the runs share."
    shared = (
        f"The runs' holdouts share {counted(len(pairs), 'row')}"
        if matching.by == "position"
        else f"The runs' data differ, and {counted(len(pairs), 'holdout row')} could be told to be "
        "the same in both"
    )
    return f"{shared}; a comparison needs {FEWEST_SHARED}. {_ADVICE}"


def _headline(held: Record, metric: Metric, target: str) -> str:
    show = metric.format(held["score_b"])
    rows = f"{counted(held['rows'], 'holdout row')} that both share"
    if not any(held["interval"]):
        score = f"{metric.title} {show(held['score_b'])}"
        return f"A and B score the same for {target}: {score} on the {rows}."
    fine = metric.format(max(map(abs, held["interval"])))
    low, high = (signed(end, fine) for end in held["interval"])
    verdict = (
        f"B is not reliably better or worse than A for {target}"
        if held["verdict"] == "tie"
        else f"B is {held['verdict']} than A for {target}, beyond chance"
    )
    return (
        f"{verdict}: {metric.title} {show(held['score_b'])} against {show(held['score_a'])} on the "
        f"{rows}, a difference of {signed(held['difference'], fine)} "
        f"(95% interval {low} to {high})."
    )


def _notes(was: Record, now: Record, pairs: Pairs) -> Iterator[str]:
    if was["metric"] != now["metric"]:
        yield (
            f"A was chosen by {was['metric']} and B by {now['metric']}. Both are scored here by "
            f"{now['metric']}, which favours B; swap them for {was['metric']}."
        )
    elif stored_metric(pairs.first.db).sql != stored_metric(pairs.second.db).sql:
        yield f"The runs define {now['metric']} differently. Both are scored here by B's SQL."
    if was["split"] != now["split"]:
        yield (
            f"A has a {was['split']} split and B a {now['split']} one, so they were set different "
            "tests, and the difference may come from that alone."
        )
    sizes = len(pairs.first.row_ids), len(pairs.second.row_ids)
    if len(pairs) < max(sizes):
        yield (
            f"Only {len(pairs):,} of A's {sizes[0]:,} holdout rows and B's {sizes[1]:,} are known "
            "to be the same, so these scores are not those of their reports."
        )
    if not np.allclose(pairs.first.weight[pairs.in_first], pairs.second.weight[pairs.in_second]):
        yield "The runs weight these rows differently. Both are scored here with B's weights."


def _unvalidated(pairs: Pairs) -> str:
    sides = {"A": pairs.first, "B": pairs.second}
    if old := [name for name, side in sides.items() if not len(side.row_ids)]:
        return (
            f"{' and '.join(old)} came from an earlier woodduck, which kept no validation "
            "predictions, so only the holdout is compared."
        )
    return f"The runs share {counted(len(pairs), 'validation row')}, which can't be compared."


def _segments(pairs: Pairs, metric: Metric) -> list[Record]:
    """The groups of B's columns in which the two differ beyond chance, largest first."""

    def change(group: Group | None = None) -> Figure:
        was, now, part = pairs.scores(metric, group.rows if group else None)
        outputs = pairs.second.outputs[pairs.in_second][group.rows if group else slice(None)]
        return replace(part.scored(metric, outputs), score=now - was)

    whole, most = change(), _MOST_COLUMNS_BY_SQL if metric.sql else _MOST_COLUMNS
    tried = [
        (name, group, change(group).no_surer_than(whole, is_total=metric.growth == "total"))
        for name in _compared_columns(pairs.first.db, pairs.second.db)[:most]
        for group in groups_of(pairs.second.db, name, pairs.row_ids)
        if FEWEST_SHARED <= group.rows.sum() < len(pairs)
    ]
    found = []
    for name, group, figure in tried:
        low, high = figure.bounds(FALSE_ALARM / len(tried))
        if figure.is_testable and (least := max(low, -high)) > 0:
            segment = {"column": name, "group": group.words, "rows": int(group.rows.sum())}
            segment |= {"difference": figure.value, "interval": [*figure.bounds(FALSE_ALARM)]}
            found.append((least, segment | {"verdict": _direction(metric, figure.value)}))
    return [segment for _, segment in sorted(found, key=lambda one: -one[0])]


def _compared_columns(first: Database, second: Database) -> list[str]:
    """Those that matter most to either run, as B spells them."""
    query = sqltext.load("history/compared_columns", reliance=sqltext.load("history/reliance"))
    ranked = sorted([*first.rows(query), *second.rows(query)], key=lambda row: -row[1])
    own = {name.lower(): name for name in second.column_types("source")}
    names = dict.fromkeys(own[name.lower()] for name, _ in ranked if name.lower() in own)
    return list(names)


def _strongest(segments: list[Record], verdict: str) -> list[Record]:
    return [one for one in segments if one["verdict"] == verdict][:_MOST_SEGMENTS]


def _wear(first: Database, second: Database) -> Record:
    """Count the runs of both histories that had B's holdout. A repeat shows nothing new."""
    [own] = second.records("from history semi join run_info using (run)")
    runs = [run for db in (first, second) for run in db.records("from history")]
    tries = {
        (run["metric"], f"{run['score'] or 0:.9g}")
        for run in runs
        if run["run"] == own["run"] or (run.get("holdout") and run["holdout"] == own.get("holdout"))
    }
    warning = (
        f"At least {len(tries)} different runs have been scored on this holdout for "
        f"{own['target']}, which has begun to wear it out: the best of many tries looks better "
        "than it is. Confirm your choice on rows that no run has seen, with --test."
    )
    return {"runs_on_holdout": len(tries), "warnings": [warning] * (len(tries) >= _WEARING_RUNS)}
