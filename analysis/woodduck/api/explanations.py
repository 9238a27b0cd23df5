"""Explain the predictions for some new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from woodduck.api.predicting import as_data, read_rows
from woodduck.features.frozen.staleness import changed_files
from woodduck.prediction.explaining import Explained, Share, explain_rows, readable_rows
from woodduck.prediction.predictor import is_forecast, load_predictors
from woodduck.settings.reading import ReadingSettings
from woodduck.sqltext import literal
from woodduck.warehouse import Database

_MOST_EXPLAINED = 10_000


@dataclass(frozen=True)
class Explanation:
    FIELDS = (
        "row",
        "prediction",
        "scale",
        "total",
        "column",
        "value",
        "contribution",
        "path",
        "table",
        "target",
        "words",
    )

    target: str
    model: str
    rows: list[Explained]
    # For each row, its way down a single tree: a line per question, and one for the leaf.
    paths: list[list[str]]
    messages: list[str]

    def lines(self) -> list[tuple[Any, ...]]:
        """One line of FIELDS per row and column. Each row's contributions add up to its total."""
        lines = []
        for one, path in zip(self.rows, self.paths, strict=True):
            start = one.row, next(iter(one.answers.values())), one.scale, one.total
            lines += [
                (
                    *start,
                    part.column,
                    part.value,
                    part.contribution,
                    " ".join(path) or None,
                    part.table,
                    one.target or self.target,
                    ", ".join(part.words) or None,
                )
                for part in (Share("(base)", None, one.base), *one.shares)
            ]
        return lines


def explanation_of(
    db: Database, data: Any, where: str, model: str | None, options: Mapping[str, Any]
) -> Explanation:
    target = db.value("select target from run_info")
    if is_forecast(db):
        from woodduck.api.forecasts import explained_forecasts

        name, explained, messages = explained_forecasts(
            db,
            as_data(data),
            model,
            ReadingSettings.checked(options),
            where=where,
            most=_MOST_EXPLAINED,
        )
        return Explanation(target, name, explained, [[] for _ in explained], messages)
    predictors, rows = read_rows(load_predictors(db, model), data, options)
    parts, findings = list[tuple[Explained, list[str]]](), changed_files(db)
    among = readable_rows(predictors, rows, where)
    for predictor in predictors:
        with db.using(predictor.home):
            own, found = explain_rows(
                predictor, rows, where, most=_MOST_EXPLAINED, setting="--where", among=among
            )
            if predictors[1:]:
                own = [
                    replace(one, target=predictor.runner.target, model=predictor.name)
                    for one in own
                ]
            parts += zip(own, _in_words(db, predictor.name, own), strict=True)
        findings = [*findings, *found]
    parts.sort(key=lambda part: part[0].row)
    messages = list(dict.fromkeys(finding.message for finding in findings))
    if not parts:
        messages.append(f"No row of the input's {rows.count:,} meets the condition.")
    explained, paths = [one for one, _ in parts], [path for _, path in parts]
    return Explanation(target, predictors[0].name, explained, paths, messages)


def _in_words(db: Database, model: str, explained: list[Explained]) -> list[list[str]]:
    if not any(one.path for one in explained):
        return [[] for _ in explained]
    from woodduck.reporting.paths import Stop, tree_path
    from woodduck.reporting.rows import NodeRow
    from woodduck.reporting.run import RunFacts
    from woodduck.wording.prose import plain

    run = RunFacts(db, masked=False)
    stored = "tree_nodes left join tree_branches using (model, node)"
    nodes = run.table(NodeRow, f"{stored} where model = {literal(model)} order by node")
    paths = []
    for one in explained:
        stops = [Stop(nodes[at.node], at.number, at.level, at.other) for at in one.path]
        questions, leaf = tree_path(run, stops)
        paths.append([plain(line) for line in (*(asked.line for asked in questions), leaf)])
    return paths
