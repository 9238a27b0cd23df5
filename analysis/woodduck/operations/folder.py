"""The output folder. A run is built aside and published whole, so a crash changes nothing."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from woodduck.errors import BusyError, WoodduckError

WAREHOUSE_FILE = "warehouse.duckdb"
SUMMARY_FILE = "summary.json"
_BUILDING = ".building"


def find_run(out: Path) -> Path:
    """Return the run that a path means: its own folder, or an output folder's latest."""
    for folder in (out, out / "latest"):
        if (folder / WAREHOUSE_FILE).is_file():
            return folder.resolve()
    raise WoodduckError(
        f"{out} holds no finished run. Give the folder that `woodduck run` wrote, or a run in it."
    )


@dataclass(frozen=True)
class NewRun:
    out: Path
    id: str
    started: datetime

    @property
    def building(self) -> Path:
        return self.out / _BUILDING

    @property
    def previous(self) -> Path | None:
        latest = self.out / "latest"
        return latest.resolve() if (latest / WAREHOUSE_FILE).is_file() else None

    def publish(self) -> Path:
        folder = self.out / "runs" / self.id
        folder.parent.mkdir(exist_ok=True)
        link = self.building / "latest"
        self.building.rename(folder)
        self.building.mkdir()
        link.symlink_to(Path("runs", self.id))
        link.replace(self.out / "latest")
        return folder


@contextmanager
def new_run(out: Path) -> Iterator[NewRun]:
    from filelock import FileLock, Timeout

    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout:
        raise BusyError(f"Another run is writing to {out}. Wait for it to end.") from None
    with lock:
        started = datetime.now(UTC).replace(tzinfo=None)
        run = NewRun(out, started.strftime("%Y%m%d-%H%M%S-%f"), started)
        shutil.rmtree(run.building, ignore_errors=True)
        run.building.mkdir()
        try:
            yield run
        finally:
            shutil.rmtree(run.building, ignore_errors=True)
