"""Decide when each other column can be read: at the forecast date, or only up to the origin."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace

from woodduck.columns.identifiers import named_like_id
from woodduck.features.roles import DROPPED, Role
from woodduck.findings import Finding
from woodduck.forecasting.panel.census import Census
from woodduck.forecasting.panel.future import filled_in_future, outcomes
from woodduck.forecasting.panel.glance import Glance
from woodduck.forecasting.panel.layout import Layout
from woodduck.forecasting.panel.rows import Rows
from woodduck.forecasting.panel.span import Span
from woodduck.settings.study import Study
from woodduck.warehouse import Database
from woodduck.wording.prose import listed

# Text with more values than this, most of them in one row each, is no category.
_MANY_VALUES, _MOSTLY_DIFFERENT = 50, 0.5
_KNOWN = "The future rows have it, so it is read at the forecast date."
_STATIC = "It never changes within a series."
_PAST = "No future rows give it, so it is known only up to the origin."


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
    doubted = {n: v for n, v in filled.items() if columns[n].family == "number"}
    doubted = {name: values for name, values in doubted.items() if name not in study.keep}
    causes = outcomes(db, rows, layout, doubted, (census.present, census.series))
    barred = {name: f"{why}, so it is known only up to the origin." for name, why in causes.items()}
    known = [name for name in filled if name not in barred]
    reasons = dict.fromkeys(varying, _PAST) | dict.fromkeys(known, _KNOWN) | barred
    for name, reason in (reasons | dict.fromkeys(static, _STATIC)).items():
        roles[name] = Role("number" if columns[name].family == "number" else "category", reason)
    past = tuple(name for name in varying if name not in known)
    layout = replace(layout, known=tuple(known), static=tuple(static), past_only=past)
    return Inputs(layout, roles, _findings(layout, census, barred))


def _findings(layout: Layout, census: Census, barred: Mapping[str, str]) -> list[Finding]:
    findings = []
    for name, why in barred.items():
        message = f"The future rows fill {name}. {why} If it is truly known ahead, pass --keep "
        findings.append(Finding("not_known", f"{message}{shlex.quote(name)}.", (name,), True))
    if layout.known and layout.absent == "zero" and census.absent:
        message = (
            f"Where a series has no row, {layout.target} is taken as 0, with the series' last "
            f"values of {listed(layout.known)}. If the true ones differed, add those rows."
        )
        findings.append(Finding("carried_forward", message, layout.known))
    return findings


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
