"""Make OUT/latest show a run: by a link, or by a copy where links are refused."""

import filecmp
import shutil
from contextlib import suppress
from pathlib import Path

from woodduck import system
from woodduck.errors import MachineError
from woodduck.runs.faults import file_fault
from woodduck.runs.folder import RUN_FILES, WAREHOUSE_FILE, OutputFolder


def make_latest(out: OutputFolder, run: Path, scratch: Path) -> list[str]:
    """Return messages for the user. What is already in place is left alone."""
    if out.latest.resolve() == run:
        return []
    try:
        if out.latest_is_a_copy:
            return _renew_copy(out.latest, run, scratch / "copy")
        try:
            _link(out.latest, run, scratch / "link")
        except (OSError, NotImplementedError):
            _first_copy(out.latest, run, scratch / "copy")
        system.sync(out.path)
    except OSError as error:
        raise MachineError(
            f"The run is finished, and its report is in {run}, but {out.latest} could not be "
            f"brought up to date. {file_fault(error, out.path)} Then run again."
        ) from error
    return []


def _link(latest: Path, run: Path, link: Path) -> None:
    link.symlink_to(Path("runs", run.name), target_is_directory=True)
    link.replace(latest)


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
