"""Decide when each other column can be read: at the forecast date, or only up to the origin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from woodduck.columns.identifiers import named_like_id
from woodduck.features.roles import DROPPED, Role
from woodduck.findings import Finding
from woodduck.forecasting.panel.census import Census
from woodduck.forecasting.panel.glance import Glance
from woodduck.forecasting.panel.layout import Layout
from woodduck.forecasting.panel.rows import Rows
from woodduck.forecasting.panel.span import Span
from woodduck.settings.study import Study
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

# Text with more values than this, most of them in one row each, is no category.
_MANY_VALUES, _MOSTLY_DIFFERENT = 50, 0.5
_KNOWN = "The future rows have it, so it is read at the forecast date."
_STATIC = "It never changes within a series."
_PAST = "No future rows give it, so it is read only up to the origin."


@dataclass(frozen=True)
class Inputs:
    layout: Layout
    roles: dict[str, Role]
    findings: list[Finding]


def readable(columns: Mapping[str, Glance]) -> list[str]:
    return [c.name for c in columns.values() if c.family in ("number", "boolean", "text")]


def sort_inputs(
    db: Database,
    study: Study,
    rows: Rows,
    layout: Layout,
    span: Span,
    census: Census,
    columns: Mapping[str, Glance],
) -> Inputs:
    """`columns` are those that are neither the target, the time, a series column nor dropped."""
    roles = dict.fromkeys(study.drop, DROPPED)
    roles |= {name: Role("group", "It names the series.") for name in layout.series}
    roles |= {name: Role("date", "It tells the time.") for name in layout.clock.columns}
    roles[layout.target] = Role("target", "It is what is forecast.")
    for name, column in columns.items():
        if role := _left_out(column, census, kept=name in study.keep):
            roles[name] = role
    static = [name for name in columns if name not in roles and name not in census.changing]
    varying = [name for name in columns if name not in roles and name in census.changing]
    filled = filled_in_future(db, rows, span, varying)
    barred: dict[str, str] = {}
    known = [name for name in filled if name not in barred]
    reasons = dict.fromkeys(varying, _PAST) | dict.fromkeys(known, _KNOWN) | barred
    for name, reason in (reasons | dict.fromkeys(static, _STATIC)).items():
        roles[name] = Role("number" if columns[name].family == "number" else "category", reason)
    past = tuple(name for name in varying if name not in known)
    layout = replace(layout, known=tuple(known), static=tuple(static), past_only=past)
    findings = [
        Finding("not_known", f"{n}: {why}", (n,), warning=True) for n, why in barred.items()
    ]
    return Inputs(layout, roles, findings)


def filled_in_future(db: Database, rows: Rows, span: Span, names: Sequence[str]) -> list[str]:
    """The rows of an unfinished period have happened, so they don't show what will be known."""
    filled = set()
    futures = [(f"{rows.history} where _tick > {span.latest} and _amount is null", list(names))]
    futures.append((rows.asked or "", [name for name in names if name in rows.asked_columns]))
    for relation, held in futures:
        if held:
            counts = ", ".join(f"count({identifier(name)})" for name in held)
            [found] = db.rows(f"select {counts} from {relation}")
            filled |= {name for name, count in zip(held, found, strict=True) if count}
    return [name for name in names if name in filled]


def _left_out(column: Glance, census: Census, *, kept: bool) -> Role | None:
    if column.family not in ("number", "boolean", "text"):
        return Role("unused", f"A forecast reads no {column.type} values but those of its time.")
    if column.name not in census.changing:
        alike = census.series == 1
        return Role("unused", "It never changes, and there is one series.") if alike else None
    if kept:
        return None
    if named_like_id(column.name):
        return Role("identifier", "It is named like an id, and changes within a series.")
    many = max(_MANY_VALUES, _MOSTLY_DIFFERENT * column.filled)
    if column.family == "text" and column.distinct > many:
        return Role("identifier", "It is text whose values seldom repeat.")
    return None
