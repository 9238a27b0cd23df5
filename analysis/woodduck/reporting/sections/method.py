"""How the run was made: its SQL steps, settings and versions."""

import json
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

from woodduck.features.steps import PAST, SOURCE, tables_read
from woodduck.reporting.blocks import Block, Chart, DataTable, Paragraph, ReportSection, words
from woodduck.reporting.charts.lineage import lineage
from woodduck.reporting.run import RunFacts
from woodduck.sqltext import parse_select
from woodduck.wording.prose import by_target, clipped, counted, listed, named, names, together

LINES_ON_PAPER, LINES_PER_STEP, STEPS_ON_PAPER = 130, 40, 10
# Settings that the report shows in their own places.
_SHOWN_ELSEWHERE = (
    "title",
    "introduction",
    "labels",
    "sections",
    "models",
    "metrics",
    "walks",
    "out",
    "targets",
)


@dataclass(frozen=True)
class SqlListing(Block):
    template = "blocks/step.html"
    name: str
    lineage: str
    sql: str
    excerpt: str


class _StepRow(NamedTuple):
    name: str
    kind: str
    cross_fitted: bool
    generated: bool
    reads: list[str] | None
    sql: str


def how_it_was_made(run: RunFacts) -> ReportSection:
    stored = run.table(_StepRow, "sql_steps where for_features order by position")
    if "forecast" in run.task.report_parts:
        stored = list(map(_with_its_past, stored))
    steps = [step._replace(sql=run.listings.sql(step.sql).strip()) for step in stored]
    opening = together(
        f"The features come from {counted(len(steps), 'SQL step')}, shown in order."
        if steps[1:]
        else "The features come from the SQL below.",
        any(step.kind == "learns" for step in steps)
        and "forecast" not in run.task.report_parts
        and "A step that learns reads only training rows, and is rebuilt for each validation fold.",
        "Every figure in this report can be queried from the run's warehouse.duckdb.",
    )
    blocks = [Paragraph(opening), *_lineage(steps), *_steps(steps), _record(run)]
    return ReportSection("How it was made", blocks)


def _with_its_past(step: _StepRow) -> _StepRow:
    """A forecast's step is stored as reading source, whether it reads the rows or their past."""
    tables = tables_read(parse_select(step.sql, file=step.name))
    paths = (table["qualified_name"]["path"] for table in tables if "qualified_name" in table)
    sources = {".".join(path).lower() for path in paths if path[-1].lower() == SOURCE}
    return step._replace(reads=sorted({*(step.reads or ())} - {SOURCE} | sources))


def _lineage(steps: list[_StepRow]) -> Iterator[Block]:
    if len(steps) < 2:
        return
    own = {s.name: sorted({name.removeprefix("train.") for name in s.reads or ()}) for s in steps}
    inputs = sorted({name for reads in own.values() for name in reads} - set(own))
    learners = [step.name for step in steps if step.kind == "learns"]
    if drawing := lineage({name: [] for name in inputs} | own, learners):
        takeaway = together(
            "Each arrow leads to a step that reads the table.",
            any(name.startswith(f"{PAST}.") for name in inputs)
            and f"A table of {named(PAST)} gives each row only what was known by its time.",
            learners
            and "Shaded steps learn from the training rows, and are frozen with the model.",
        )
        sql = "select name, kind, reads from sql_steps order by position"
        yield Chart("From the input to the features", takeaway, drawing, queries=[sql])


def _steps(steps: list[_StepRow]) -> Iterator[SqlListing]:
    lengths = [len(step.sql.splitlines()) for step in steps[-STEPS_ON_PAPER:]]
    totals = [sum(min(n, size) for size in lengths) for n in range(LINES_PER_STEP + 1)]
    most = bisect(totals, LINES_ON_PAPER) - 1
    for place, step in enumerate(steps):
        lines = [clipped(line, 300) for line in step.sql.splitlines()]
        if len(lines) > most + 1:
            lines[most:] = [f"-- {counted(len(lines) - most, 'more line')} in the HTML report"]
        last_few = place >= len(steps) - STEPS_ON_PAPER
        yield SqlListing(
            f"{step.name}.sql", _links(step, steps), step.sql, "\n".join(lines), on_paper=last_few
        )


def _links(step: _StepRow, steps: list[_StepRow]) -> str:
    readers = [s.name for s in steps if {step.name, f"train.{step.name}"} & set(s.reads or ())]
    return together(
        step.reads
        and f"{'Learns from' if step.kind == 'learns' else 'Reads'} {names(step.reads)}.",
        step.cross_fitted and "It reads the target, so it is cross-fitted.",
        readers and f"Feeds {names(readers)}.",
        step.generated and "Written by woodduck.",
    )


def _own_settings(run: RunFacts) -> dict[str, Any]:
    info = run.info
    settings: dict[str, Any] = json.loads(info.settings or "{}")
    if "positive" in settings and run.positive:
        settings["positive"] = run.class_name(1)
    return settings | {"effort": info.effort, "seed": info.seed}


def _folds(run: RunFacts) -> str:
    info = run.info
    if "forecast" in run.task.report_parts:
        return f"backtests from {counted(info.folds, 'origin')} before the last"
    how = "at random" if info.validation == "random" else f"by {info.validation}"
    return f"{counted(info.folds, 'fold')}, split {how}"


def _record(run: RunFacts) -> DataTable:
    info, each = run.info, run.each(_own_settings)
    settings = {
        key: value
        for key, value in each[info.target].items()
        if all(own.get(key) == value for own in each.values())
    }
    own_settings = {
        f"For {named(name)}": _settings({key: own[key] for key in own if key not in settings})
        for name, own in each.items()
    }
    # Each table has a line of its own, and so has the label.
    tables, label = settings.pop("tables", {}), settings.pop("label", None)
    if label:
        label["value"] = run.listings.sql(label["value"])
    is_from_events = run.relations.makes_rows and not run.relations.entities
    versions = json.loads(info.versions or "{}")
    facts = {
        "Run": info.run,
        **({} if is_from_events else {"Input": info.data}),
        **{f"Table {name}": _settings(table) for name, table in tables.items()},
        **({"Label": _settings(label)} if label else {}),
        "SHA-256 of all" if tables else "SHA-256": info.fingerprint
        or "not known for this kind of input",
        "Validation": "; ".join(by_target(run.each(lambda own: [_folds(own)]))),
        "Settings": _settings({k: v for k, v in settings.items() if k not in _SHOWN_ELSEWHERE}),
        **{name: own for name, own in own_settings.items() if own},
        "Versions": listed([f"{name} {version}" for name, version in versions.items()], most=20),
    }
    columns = [words("Item", list(facts)), words("Value", [fact or "" for fact in facts.values()])]
    takeaway = "The same input, settings and versions give the same result."
    return DataTable("For the record", takeaway, columns, queries=["from run_info"])


def _settings(settings: dict[str, Any]) -> str:
    return "; ".join(f"{key} = {_setting(item)}" for key, item in settings.items() if item != [])


def _setting(value: Any) -> str:
    """Write a setting briefly. A path loses its folders, which say who and where the author is."""
    if isinstance(value, dict):
        return f"{{{_settings(value)}}}"
    if isinstance(value, list):
        return f"[{listed([_setting(item) for item in value], most=12)}]"
    if isinstance(value, str):
        return clipped(PurePath(value).name if PurePath(value).is_absolute() else value)
    return json.dumps(value)
