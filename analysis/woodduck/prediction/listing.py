"""Turn predictions into a list to act on: ranked, cut to a budget, and with reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.prediction.predictor import Classes, Predictor
from woodduck.prediction.reasons import REASONS, store_reasons
from woodduck.prediction.scoring import Predicted
from woodduck.settings.top import Top
from woodduck.sources import NewRows
from woodduck.sources.names import key
from woodduck.sqltext import identifier, identifiers, literal

_KEPT = "memory.main.woodduck_kept_rows"
# Beyond this, `explain` is the better tool.
_MOST_REASONS = 20


@dataclass(frozen=True)
class Listing:
    top: Top | None = None
    reasons: int = 0

    @classmethod
    def checked(cls, top: Any, reasons: Any) -> Self:
        if reasons is not None and str(reasons) not in map(str, range(_MOST_REASONS + 1)):
            raise WoodduckError(
                f"reasons can't be {reasons!r}: give a whole number up to {_MOST_REASONS}, such "
                "as 3. For every column's part, use explain."
            )
        return cls(None if top is None else Top.checked(top), int(reasons or 0))

    def __bool__(self) -> bool:
        return bool(self.top or self.reasons)

    @property
    def reason_names(self) -> list[str]:
        return [f"reason_{place + 1}" for place in range(self.reasons)]


def ranking(predictor: Predictor, answers: Mapping[str, str]) -> str:
    """An ORDER BY term over the answers' SQL, by name. Rows with no prediction come last."""
    prediction, *others = (answers[name] for name in predictor.outcome.names)
    if isinstance(predictor.outcome, Classes):
        prediction = others[1] if len(others) == 2 else f"greatest({', '.join(others)})"
    return f"{prediction} desc nulls last"


def listed(
    predictors: Sequence[Predictor], predicted: Predicted, listing: Listing, *, unordered: bool
) -> Predicted:
    """The first target decides. `unordered` rows, which [label] made, are always ranked."""
    predictor, rows, relation = predictors[0], predicted.rows, predicted.relation
    db, row = predictor.db, f"{rows.relation}._row"
    ties = identifiers(rows.columns) if unordered else row
    order = f"order by {ranking(predictor, predicted.answers)}, {ties}"
    if listing.top:
        kept = f"select {row} from {relation} {order} limit {listing.top.rows(rows.count)}"
        db.run(f"create or replace table {_KEPT} as {kept}")
    if listing.reasons:
        with db.using(predictor.home):
            store_reasons(predictor, rows, listing.reasons, _KEPT if listing.top else None)
        relation += (
            f" inner join {REASONS} on {REASONS}._row.place = {row}"
            if listing.top
            else f" positional join {REASONS}"
        )
    elif listing.top:
        relation += f" where {row} in (from {_KEPT})"
    reasons = {
        name: f"{REASONS}._row.texts[{place}]" for place, name in enumerate(listing.reason_names, 1)
    }
    return replace(
        predicted,
        relation=f"{relation} {order}" if listing.top or unordered else relation,
        answers=predicted.answers | reasons,
        findings=predicted.findings + _remarks(predictors, rows, listing),
    )


def leading_columns(predictor: Predictor, columns: Sequence[str]) -> list[str]:
    """Who, how likely and why: what the reader of a list wants first."""
    query = "select name from columns where role in ('identifier', 'group')"
    keys = {*map(key, predictor.db.values(query)), *map(key, predictor.relations.join_keys())}
    names = [name for name in columns if key(name) in keys] or columns[:1]
    return [*names, *columns[columns.index(predictor.outcome.names[0]) :]]


def _remarks(predictors: Sequence[Predictor], rows: NewRows, listing: Listing) -> list[Finding]:
    predictor, messages = predictors[0], []
    outcome, target = predictor.outcome, predictor.runner.target
    labels = outcome.labels if isinstance(outcome, Classes) else ()
    if listing and predictors[1:]:
        messages.append(f"The list is for the first target, {target}.")
    if listing.top and labels[2:]:
        messages.append("Rows are ranked by the probability of their predicted class.")
    if listing.top and len(labels) == 2 and target in rows.typed:
        [(already, count)] = predictor.db.rows(
            f"select count(*) filter (({rows.typed[target]})::varchar = {literal(labels[1])}), "
            f"count(*) from {rows.relation} semi join {_KEPT} using (_row)"
        )
        if already:
            messages.append(
                f"{target} is already {labels[1]} in {already:,} of the {count:,} rows listed. If "
                "it is too late to act on those, leave them out of the input."
            )
    return [Finding("list", message) for message in messages]


def learned_rows(predictor: Predictor, rows: NewRows) -> list[Finding]:
    """Say so if most rows are training rows. A few may be alike by chance."""
    db = predictor.db
    types = dict(db.rows("select name, type from columns"))
    if types.keys() - rows.typed.keys():
        return []
    given = ", ".join(f"try_cast({rows.typed[name]} as {kind})" for name, kind in types.items())
    stored = ", ".join(f"try_cast({identifier(name)} as {kind})" for name, kind in types.items())
    known = f"select hash({stored}) from source semi join (from splits where sampled) using (_row)"
    same = db.value(f"select count(*) from {rows.relation} where hash({given}) in ({known})")
    if 2 * same <= rows.count:
        return []
    message = (
        f"{same:,} of these {rows.count:,} rows are the same, in every column, as rows that the "
        "model learned from. Its predictions may fit them better than they will fit new rows; "
        "for its accuracy, read the report."
    )
    return [Finding("learned_rows", message)]
