"""Explain chosen rows' predictions with a finished run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from woodduck.api.predicting import read_rows
from woodduck.prediction.explaining import Explained, explain_rows
from woodduck.prediction.predictor import Predictor
from woodduck.sqltext import literal
from woodduck.warehouse import Database

_MOST_ROWS = 10_000
BASE = "(base)"
FIELDS = ("row", "prediction", "scale", "total", "column", "value", "contribution", "path")


@dataclass(frozen=True)
class Explanation:
    model: str
    rows: list[Explained]
    # For each row, its way down a single tree: a line per question, and one for the leaf.
    paths: list[list[str]]
    messages: list[str]

    def lines(self) -> list[tuple[Any, ...]]:
        """One line of FIELDS per row and column. Each row's contributions add up to its total."""
        lines = []
        for one, path in zip(self.rows, self.paths, strict=True):
            start = one.row, one.answers["prediction"], one.scale, one.total
            parts: list[tuple[str, str | None, float]] = [(BASE, None, one.base)]
            parts += [(share.column, share.value, share.contribution) for share in one.shares]
            lines += [(*start, *part, " ".join(path) or None) for part in parts]
        return lines


def explanation_of(
    db: Database, data: Any, where: str, model: str | None, options: Mapping[str, Any]
) -> Explanation:
    predictor = Predictor.load(db, model)
    rows = read_rows(db, data, options)
    explained, findings = explain_rows(predictor, rows, where, most=_MOST_ROWS, setting="--where")
    messages = [finding.message for finding in findings]
    if not explained:
        messages.append(f"No row of the input's {rows.count:,} meets the condition.")
    return Explanation(
        predictor.name, explained, _in_words(db, predictor.name, explained), messages
    )


def _in_words(db: Database, model: str, explained: list[Explained]) -> list[list[str]]:
    if not any(one.path for one in explained):
        return [[] for _ in explained]
    from woodduck.reporting.paths import Stop, tree_path
    from woodduck.reporting.rows import NodeRow
    from woodduck.reporting.run import RunFacts
    from woodduck.wording.prose import plain

    run = RunFacts(db, masked=False)
    nodes = run.table(NodeRow, f"tree_nodes where model = {literal(model)} order by node")
    paths = []
    for one in explained:
        stops = [Stop(nodes[at.node], at.number, at.level, at.other) for at in one.path]
        questions, leaf = tree_path(run, stops)
        lines = [f"{asked.condition}? {asked.answer}: {asked.value}." for asked in questions]
        paths.append([plain(line) for line in (*lines, leaf)])
    return paths
