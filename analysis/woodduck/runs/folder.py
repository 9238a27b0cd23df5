"""The output folder. A run is built aside and published whole, so a crash changes nothing."""

import filecmp
import json
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from woodduck import system
from woodduck.errors import MachineError, WoodduckError
from woodduck.runs.faults import file_fault

WAREHOUSE_FILE = "warehouse.duckdb"
SUMMARY_FILE = "summary.json"
REPORT_FILE, PDF_FILE, PREDICTIONS_FILE = "report.html", "report.pdf", "predictions.csv"
LOG_FILE = "run.log"
RUN_ID = re.compile(r"\d{8}-\d{6}-\d{6}")
_ID_FORMAT = "%Y%m%d-%H%M%S-%f"
# The summary comes last, as it says which run a copy shows.
RUN_FILES = (WAREHOUSE_FILE, REPORT_FILE, PDF_FILE, PREDICTIONS_FILE, LOG_FILE, SUMMARY_FILE)


def find_run(out: Path) -> Path:
    """Return the run that a path means: its own folder, or an output folder's latest."""
    own = OutputFolder(out.parent).latest_run if out.name == "latest" else out
    for folder in (own, OutputFolder(out).latest_run):
        if (folder / WAREHOUSE_FILE).is_file():
            return folder.resolve()
    if runs := OutputFolder(out).runs():
        raise WoodduckError(
            f"{out} has no latest run: none has passed its gates, or that run was removed. "
            f"Name one run's folder, such as {runs[0]}."
        )
    raise WoodduckError(
        f"{out} holds no finished run. Give the folder that `woodduck run` wrote, or a run in it."
    )


@dataclass(frozen=True)
class OutputFolder:
    """It may hold the user's own things too. Only names of woodduck's making are touched."""

    path: Path

    @property
    def latest(self) -> Path:
        return self.path / "latest"

    @property
    def latest_run(self) -> Path:
        """The run that `latest` links to or copies. A copy stands in for a run that is gone."""
        run = self._copied_run
        return (run if run and (run / WAREHOUSE_FILE).is_file() else self.latest).resolve()

    @property
    def latest_is_a_copy(self) -> bool:
        """It is one where links are refused, and after a zip file or a copy that follows links."""
        files = (WAREHOUSE_FILE, SUMMARY_FILE, REPORT_FILE)
        known = self._copied_run or all((self.latest / name).is_file() for name in files)
        return bool(known) and not self.latest.is_symlink()

    def runs(self) -> list[Path]:
        """Return the runs' folders, newest first."""
        folder = self.path / "runs"
        names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
        return [folder / name for name in sorted(filter(RUN_ID.fullmatch, names), reverse=True)]

    def next_id(self, now: datetime) -> str:
        """Ids keep their order even if the clock is set back."""
        for newest in self.runs()[:1]:
            now = max(now, datetime.strptime(newest.name, _ID_FORMAT) + timedelta(microseconds=1))
        return now.strftime(_ID_FORMAT)

    def refuse_others_things(self) -> None:
        advice = "Move it away, or name another folder with --out."
        runs = self.path / "runs"
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise WoodduckError(f"{self.path} is not a folder. {advice}")
        if (self.path / WAREHOUSE_FILE).exists() and (self.path / SUMMARY_FILE).exists():
            raise WoodduckError(
                f"{self.path} is one run, which never changes. Name its output folder with --out."
            )
        if os.path.lexists(runs) and not runs.is_dir():
            raise WoodduckError(f"{runs} is not a folder, and runs go there. {advice}")
        is_link = self.latest.is_symlink() and RUN_ID.fullmatch(self.latest.readlink().name)
        if os.path.lexists(self.latest) and not (is_link or self.latest_is_a_copy):
            raise WoodduckError(f"{self.latest} was not made by woodduck. {advice}")

    def add_run(self, built: Path) -> Path:
        """Move a finished run, which is named by its id, among the others."""
        folder = self.path / "runs" / built.name
        folder.parent.mkdir(exist_ok=True)
        system.move(built, folder)
        system.sync(folder.parent, self.path)
        return folder.resolve()

    def prune(self, keep: int | None) -> None:
        """Remove all but the newest runs and the latest. Files that people put in a run stay."""
        if keep is None:
            return
        runs, latest = self.runs(), self.latest_run
        kept = [run for run in runs if (run / WAREHOUSE_FILE).is_file()][:keep]
        for run in runs:
            if run in kept or run.is_symlink() or run.resolve() == latest:
                continue
            # What can't be removed today is tried again by the next run.
            with suppress(OSError):
                for name in RUN_FILES:
                    (run / name).unlink(missing_ok=True)
                run.rmdir()

    @property
    def _copied_run(self) -> Path | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            name = json.loads((self.latest / SUMMARY_FILE).read_bytes())["run"]
            if RUN_ID.fullmatch(name) and not self.latest.is_symlink():
                return self.path / "runs" / str(name)
        return None


def make_latest(out: OutputFolder, run: Path, scratch: Path) -> list[str]:
    """Make OUT/latest a link to a run, or a copy where links are refused. Return any messages."""
    if out.latest.resolve() == run:
        return []
    try:
        if out.latest_is_a_copy:
            return _renew_copy(out.latest, run, scratch / "copy")
        try:
            (scratch / "link").symlink_to(Path("runs", run.name), target_is_directory=True)
            (scratch / "link").replace(out.latest)
        except (OSError, NotImplementedError):
            _first_copy(out.latest, run, scratch / "copy")
        system.sync(out.path)
    except OSError as error:
        raise MachineError(
            f"The run is finished, and its report is in {run}, but {out.latest} could not be "
            f"brought up to date. {file_fault(error, out.path)} Then run again."
        ) from error
    return []


def _first_copy(latest: Path, run: Path, staged: Path) -> None:
    _stage(run, list(RUN_FILES), staged)
    # No system renames a folder over a link.
    earlier = latest.readlink() if latest.is_symlink() else None
    if earlier:
        latest.unlink()
    try:
        system.move(staged, latest)
    except OSError:
        if earlier:
            with suppress(OSError, NotImplementedError):
                latest.symlink_to(earlier, target_is_directory=True)
        raise


def _renew_copy(latest: Path, run: Path, staged: Path) -> list[str]:
    """Replace file by file, so that each is always there and whole. People's own files stay."""
    stale = [name for name in RUN_FILES if not _same(run / name, latest / name)]
    messages = []
    for name in list(stale):
        try:
            system.check_replaceable(latest / name)
        except OSError as error:
            if name != WAREHOUSE_FILE:
                raise
            # Whoever has it open goes on reading the earlier run, as they would through a link.
            stale.remove(name)
            messages.append(
                f"{latest / name} is still an earlier run's; this run's is in {run}. "
                f"{file_fault(error, latest)} Then run again."
            )
    _stage(run, stale, staged)
    if WAREHOUSE_FILE in stale:
        # A SQL client's leftover log would be replayed into the new file.
        (latest / f"{WAREHOUSE_FILE}.wal").unlink(missing_ok=True)
    for name in stale:
        if (staged / name).exists():
            system.move(staged / name, latest / name)
        else:
            (latest / name).unlink()
    system.sync(latest)
    return messages


def _stage(run: Path, names: list[str], staged: Path) -> None:
    """Copy aside first, so that a full disk changes nothing."""
    staged.mkdir(exist_ok=True)
    for file in (run / name for name in names if (run / name).exists()):
        copy = shutil.copyfile(file, staged / file.name)
        system.sync(copy)
        # The same time of change spares the next comparison its reading. Some shares refuse it.
        with suppress(OSError):
            shutil.copystat(file, copy)


def _same(file: Path, copy: Path) -> bool:
    try:
        return filecmp.cmp(file, copy)
    except OSError:
        return not (file.exists() or copy.exists())
