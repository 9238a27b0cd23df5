"""The verb that says whether a change helped."""

from typing import Any

from woodduck.api import finished_run
from woodduck.api.finished_run import PathLike, Run
from woodduck.errors import WoodduckError, first_few
from woodduck.monitoring.comparison import compare_target
from woodduck.monitoring.set_up_changes import changed_settings, changed_sql
from woodduck.prediction.predictor import is_forecast
from woodduck.warehouse import Database
from woodduck.warehouse.targets import each_target


def compare(a: PathLike | Run, b: PathLike | Run) -> dict[str, Any]:
    """Compare two runs, row by row, on the rows that both held out.

    `difference` is B's score less A's, with its 95% `interval`. Where the runs share several
    targets, those are the first one's, and `targets` has each.
    """
    runs = [run if isinstance(run, Run) else finished_run.open(run) for run in (a, b)]
    if runs[0].folder == runs[1].folder:
        raise WoodduckError(
            f"A and B are the same run, {runs[0].folder.name}. An output folder means its latest "
            "run; name an earlier one by its own folder, under runs/."
        )
    with runs[0].warehouse() as first, runs[1].warehouse() as second:
        if is_forecast(first) or is_forecast(second):
            raise WoodduckError(
                "Forecasts can't be compared row by row, as one origin's errors hang together. "
                "Query each run's metrics, or its backtests, origin by origin."
            )
        was, now = _schemas(first), _schemas(second)
        results = []
        for name in filter(was.__contains__, now):
            with first.using(was[name]), second.using(now[name]):
                results.append(compare_target(first, second))
        if not results:
            raise WoodduckError(
                f"A predicts {first_few(list(was))} and B predicts {first_few(list(now))}. Only "
                "runs with the same target can be compared."
            )
        return results[0] | {
            **({"targets": {one["target"]: one for one in results}} if results[1:] else {}),
            "runs": {"a": str(runs[0].folder), "b": str(runs[1].folder)},
            "settings": changed_settings(first, second),
            "sql": changed_sql(first, second),
        }


def _schemas(db: Database) -> dict[str, str]:
    return {db.value("select lower(target) from run_info"): db.home for _ in each_target(db)}
