"""For page one: what is predicted and as of when, and what the model says of the latest moment."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from woodduck.related.labels import LATEST_PREDICTIONS
from woodduck.related.tables import SOURCE
from woodduck.reporting.blocks import Points
from woodduck.reporting.run import RunFacts
from woodduck.runs.folder import PREDICTIONS_FILE
from woodduck.settings.related import Label
from woodduck.sqltext import identifier, identifiers
from woodduck.wording.formats import count, number, percent, short_time
from woodduck.wording.prose import counted, listed, named, names, together

# The commonest labels, without their spaces, for a reader who knows no SQL.
_PLAIN_LABELS = {
    "count(*)=0": "whether it has no row in",
    "count(*)>0": "whether it has any row in",
    "count(*)": "the number of its rows in",
}
_ADDS_UP = re.compile(r"\s*(sum|count|count_if)\s*\(", re.IGNORECASE)
# What moves every entity at once doesn't average out, however many there are.
_MAY_MOVE = "A season or a trend can put it further off."


class Moments(NamedTuple):
    moments: int
    entities: int
    earliest: str
    latest: str


class _Latest(NamedTuple):
    entities: int
    moment: str
    total: float | None


def moments_of(run: RunFacts) -> Moments:
    moment, keys = identifier(str(run.info.as_of_column)), _keys(run) or ["_row"]
    return run.query(Moments, "moments", moment=moment, keys=identifiers(keys)).rows[0]


def _keys(run: RunFacts) -> list[str]:
    label = run.relations.label
    return list(run.relations.chain(label.events)[0].on.values()) if label else []


def the_question(run: RunFacts) -> Iterator[Points]:
    if not run.info.as_of_column:
        return
    label, moment = run.relations.label, named(run.info.as_of_column)
    rows = f"Each row is predicted as of its {moment}{_span(run, moments_of(run))}."
    if label and run.relations.makes_rows:
        rows = _snapshots(run, label)
    has_events = any(table.kind == "events" for table in run.relations.tables.values())
    text = together(
        rows,
        label and f"{_meaning(run, label)} in the {label.within} from its {moment}.",
        has_events and "The model sees only earlier events.",
    )
    yield Points("What is predicted", [text])
    if label and (latest := _latest(run, label)):
        yield Points("What it says now", [latest])


def _span(run: RunFacts, found: Moments) -> str:
    # Unless [label] chose them, the first and the last moment may each be one row's.
    is_private = run.fewest_rows > 1 and not run.relations.makes_rows
    if is_private or run.is_masked(str(run.info.as_of_column)):
        return ""
    first, last = short_time(found.earliest), short_time(found.latest)
    return f" ({first})" if first == last else f" ({first} to {last})"


def _snapshots(run: RunFacts, label: Label) -> str:
    found, keys = moments_of(run), _keys(run)
    alike = (t for t in run.relations.children(SOURCE, "events") if {*t.on.values()} == {*keys})
    taken = f"{count(found.moments)} snapshots, one every {label.every}".replace(
        "every 1 ", "every "
    )
    return (
        f"Each row is one {names(keys)} at one snapshot, if it had a row in "
        f"{listed([named(table.name) for table in alike], 'or')} in the {label.active} before. "
        f"That gives {counted(found.entities, 'entity', 'entities')} in all, over "
        f"{taken if found.moments > 1 else 'one snapshot'}{_span(run, found)}."
    )


def _meaning(run: RunFacts, label: Label) -> str:
    value = run.listings.sql(label.value)
    words = _PLAIN_LABELS.get("".join(value.lower().split()), f"{named(value)} over its rows in")
    return f"The target, {run.target}, is {words} {named(label.events)}"


def _latest(run: RunFacts, label: Label) -> str:
    stored = "select count(*) from duckdb_tables() where table_name = $name"
    if not run.db.value(stored, name=LATEST_PREDICTIONS):
        return ""
    # The positive class's probability comes last.
    value = (
        identifier(list(run.db.column_types(LATEST_PREDICTIONS))[-1]) if run.positive else "null"
    )
    as_of = str(run.info.as_of_column)
    value = value if run.task.classifies else "prediction"
    [latest] = run.query(_Latest, "latest", moment=identifier(as_of), value=value).rows
    if latest.entities < run.fewest_rows:
        return ""
    when = "the latest moment" if run.is_masked(as_of) else short_time(latest.moment)
    order = "likeliest" if run.positive else "largest"
    return together(
        f"As of {when}, {counted(latest.entities, 'entity is', 'entities are')} active.",
        latest.total is not None and _outlook(run, label, latest.total, latest.entities),
        f"{PREDICTIONS_FILE} has a prediction for each"
        + ("." if latest.total is None else f", the {order} first."),
    )


def _outlook(run: RunFacts, label: Label, total: float, entities: int) -> str:
    opening = f"For the {label.within} from then,"
    if run.positive:
        return (
            f"{opening} the model expects {run.target} to be {run.positive} for about "
            f"{count(total)} of them ({percent(total / entities)}).{_share_tested(run)}"
        )
    mean = f"{opening} the predicted {run.target} averages {run.plain_format(total / entities)}"
    if not _ADDS_UP.match(label.value):
        return f"{mean}."
    return f"{mean}, and adds up to {number(total)}.{_total_tested(run)}"


def _share_tested(run: RunFacts) -> str:
    # A class with too few rows to show is left out of these.
    if len(classes := run.class_scores.rows) < 2:
        return ""
    expected = run.db.value(
        "select avg(probabilities[-1]) from predictions semi join run_info using (model)"
    )
    return (
        f" On the holdout it expected {percent(expected)}, and the share was "
        f"{percent(classes[-1].rows / run.scored_rows)}. {_MAY_MOVE}"
    )


def _total_tested(run: RunFacts) -> str:
    if (bias := run.score("total_bias").value) is None:
        return ""
    side = "high" if bias > 0 else "low"
    return f" On the holdout its total was {percent(abs(bias), 1)} too {side}. {_MAY_MOVE}"
