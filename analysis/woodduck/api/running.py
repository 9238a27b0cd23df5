"""The verbs that fit models."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from woodduck.api.examples import EXAMPLES, example_folder
from woodduck.api.opened import PathLike, Run
from woodduck.config.study import load_study
from woodduck.operations.folder import new_run
from woodduck.pipeline.workers import Workers


def run(data: Any, *, progress: Callable[[str], None] | None = None, **options: Any) -> Run:
    """Fit models to a study folder, a file or a frame, and write the report.

    The options are the keys of study.toml, and override it. `progress` is told each stage.

    >>> woodduck.run("homes.csv", target="price").summary["score"]  # doctest: +SKIP
    """
    study = load_study(data, options)
    with new_run(study.out_folder) as new, Workers(study.threads) as workers:
        from woodduck.pipeline.run import build_run

        messages = build_run(study, new, workers, progress or (lambda stage: None))
        return Run(new.publish(), messages)


def demo(name: str | None = None, *, out: PathLike = "reports", **options: Any) -> list[Run]:
    """Run one example study, or all, each into a folder of its name under `out`."""
    names = [name] if name else EXAMPLES
    return [run(example_folder(one), out=Path(out, one), **options) for one in names]
