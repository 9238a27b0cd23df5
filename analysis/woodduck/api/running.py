"""The verbs that fit models."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from woodduck import system
from woodduck.api.finished_run import PathLike, Run
from woodduck.errors import GateError, WoodduckError
from woodduck.monitoring.earlier import Choices, Past
from woodduck.runs.attempt import Attempt, attempt_at
from woodduck.runs.folder import make_latest
from woodduck.settings.loading import load_study
from woodduck.settings.study import Study
from woodduck.warehouse.targets import each_target

if TYPE_CHECKING:
    from woodduck.monitoring.signature import Signature

Progress = Callable[[str], None]
_EXAMPLES_FOLDER = Path(str(files("woodduck.sql"))) / "examples"
EXAMPLES = sorted(study.parent.name for study in _EXAMPLES_FOLDER.glob("*/study.toml"))


def run(data: Any = None, *, progress: Progress | None = None, **options: Any) -> Run:
    """Fit models to a study folder, a file or a frame, and write the report.

    The options are the keys of study.toml, and override it. `progress` is told each stage.
    If nothing has changed, the latest run is returned. A failed gate raises GateError, whose
    `run` is the run that failed it.

    >>> woodduck.run("homes.csv", target="price").summary["score"]  # doctest: +SKIP
    """
    with system.WORKING_DIRECTORY:
        study = load_study(data, options)
    with attempt_at(study) as attempt:
        past = Past(attempt.out, attempt.scratch)
        signature = _sign(study) if past.newest and not study.force else None
        outcome = _unchanged(study, past, signature) if signature else None
        finished, failures = outcome or _build(study, attempt, past, signature, progress)
        try:
            if not failures:
                finished.messages.extend(make_latest(attempt.out, finished.folder, attempt.scratch))
        finally:
            attempt.out.prune(study.keep_runs)
    if failures:
        error = GateError(finished, failures)
        error.add_note(f"Its report: {finished.report}")
        if past.latest and past.latest.folder != finished.folder:
            error.add_note(f"{attempt.out.latest} is still the last good run.")
        raise error
    return finished


def demo(name: str | None = None, *, out: PathLike = "reports", **options: Any) -> list[Run]:
    """Run one example study, or all, each into a folder of its name under `out`."""
    names = [name] if name else EXAMPLES
    return [run(example_folder(one), out=Path(out, one), **options) for one in names]


def _sign(study: Study) -> "Signature":
    # Imported late, so that a first run starts its workers before it loads the readers.
    from woodduck.monitoring.signature import sign

    return sign(study)


def _unchanged(study: Study, past: Past, signature: "Signature") -> tuple[Run, list[str]] | None:
    """Return the earlier run that a new one would repeat, and the gates that it fails today."""
    from woodduck.monitoring import gates

    # A run that only stands in for a damaged one is made again, so that the report says so.
    current = past.latest if past.findings else past.last_good
    for earlier in filter(None, (current, past.newest)):
        if earlier.repeats(signature.whole, study):
            with earlier.open() as db:
                failures = [
                    failure
                    for name in each_target(db)
                    for failure in gates.failures(gates.check_gates(db, study, name), name)
                ]
            if earlier is current and not failures:
                note = (
                    f"Nothing has changed since run {earlier.record['run']}. --force runs anyway."
                )
                return Run(earlier.folder, [note]), []
            # A run whose gates have since cleared is made again, as its report says they failed.
            if failures:
                return Run(earlier.folder), failures
    return None


def _build(
    study: Study,
    attempt: Attempt,
    past: Past,
    signature: "Signature | None",
    progress: Progress | None,
) -> tuple[Run, list[str]]:
    from woodduck.runs.workers import Workers

    def reached(stage: str) -> None:
        attempt.log(stage)
        if progress:
            progress(stage)

    with Workers(study.threads, study.memory, study.cluster) as workers:
        signature = signature or _sign(study)
        from woodduck.monitoring.history import NewRun
        from woodduck.pipeline import build_run

        choices = Choices.kept_from(past.last_good, signature.study)
        new = NewRun(attempt.id, attempt.started, attempt.building, signature, past, choices)
        # Each of several targets has choices of its own, which the pipeline applies.
        with (Choices(signature.study) if study.several else choices).applied_to(study) as settled:
            messages = build_run(settled, new, workers, reached)
    for message in messages:
        attempt.log(message)
    found = Run(attempt.building).summary["findings"]
    failures = [finding["message"] for finding in found if finding["kind"] == "gate"]
    return Run(attempt.finish(passed=not failures), messages), failures


def example_folder(name: str) -> Path:
    if name.lower() not in EXAMPLES:
        raise WoodduckError(f"There is no example {name!r}. Choose from {', '.join(EXAMPLES)}.")
    return _EXAMPLES_FOLDER / name.lower()
