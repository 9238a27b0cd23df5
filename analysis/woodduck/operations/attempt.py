"""One attempt at a run: it holds the output folder, keeps a log, and clears up after itself."""

import errno
import shutil
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from woodduck.config.study import Study
from woodduck.errors import BusyError, WoodduckError
from woodduck.operations.faults import is_bad_input, machine_fault
from woodduck.operations.folder import LOG_FILE, REPORT_FILE, RUN_ID, OutputFolder
from woodduck.version import VERSION

_PRIVATE = ".woodduck"
_FAILED_LOGS, _MOST_FAILED_LOGS = "failed-attempts", 100
_NOT_WRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.ENAMETOOLONG)


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Attempt:
    """Made with the folder's lock held."""

    def __init__(self, out: OutputFolder) -> None:
        self.out = out
        self.started = utc_now()
        self.id = out.next_id(self.started)
        self.scratch = out.path / _PRIVATE / "scratch"
        self.building = self.scratch / "run"
        self._log = self.scratch.with_name(f"{self.id}.log")

    def begin(self, study: str) -> None:
        self._clear()
        for killed in self._log.parent.glob("*.log"):
            _append(
                killed, "Found unfinished by the next run: it was killed, or the machine stopped."
            )
            self._keep_log(killed)
        self.building.mkdir(parents=True)
        self.log(f"woodduck {VERSION} started on {study}.")

    def log(self, message: str) -> None:
        _append(self._log, message)

    def publish(self, *, as_latest: bool) -> Path:
        self.log("Finished." if as_latest else "Finished, but a gate failed.")
        shutil.copyfile(self._log, self.building / LOG_FILE)
        folder = self.out.publish(self.building, self.id, as_latest=as_latest)
        self._log.unlink()
        return folder

    def end(self) -> None:
        self._clear()
        self._log.unlink(missing_ok=True)

    def fail(self, cause: str) -> Path | None:
        """Return the attempt's log, if the disk lets it be kept."""
        self._clear()
        self.log(f"Failed. {cause}")
        with suppress(OSError):
            return self._keep_log(self._log)
        return None

    def _clear(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _keep_log(self, log: Path) -> Path:
        folder = self.out.path / _FAILED_LOGS
        folder.mkdir(exist_ok=True)
        kept = log.replace(folder / log.name)
        logs = sorted(file for file in folder.glob("*.log") if RUN_ID.fullmatch(file.stem))
        for old in logs[:-_MOST_FAILED_LOGS]:
            old.unlink()
        return kept


@contextmanager
def attempt_at(study: Study) -> Iterator[Attempt]:
    """A failure leaves with notes that say where to look."""
    out = OutputFolder(study.out_folder)
    with _holding(out) as made:
        attempt = Attempt(out)
        try:
            attempt.begin(study.name)
            yield attempt
        except BaseException as cause:
            error = machine_fault(cause, out.path) or cause
            if is_bad_input(error) and made and not out.runs():
                _remove_empty(made, private=out.path / _PRIVATE)
                raise
            log = attempt.fail(_account(error, cause, study))
            if out.latest.exists():
                error.add_note(f"The last good run is untouched: {out.latest / REPORT_FILE}")
            if log:
                error.add_note(f"Log: {log}")
            if error is cause:
                raise
            raise error from cause
        attempt.end()


@contextmanager
def _holding(out: OutputFolder) -> Iterator[list[Path]]:
    """Lock the folder, and yield the folders that had to be made for it, deepest first."""
    private = out.path / _PRIVATE
    try:
        out.refuse_others_things()
        made = [folder for folder in (private, *private.parents) if not folder.exists()]
        private.mkdir(parents=True, exist_ok=True)
        lock = FileLock(private / "lock").acquire(blocking=False)
    except Timeout:
        raise BusyError(
            f"Another run is writing to {out.path}. Wait for it to end, or schedule fewer runs."
        ) from None
    except OSError as error:
        if error.errno not in _NOT_WRITABLE:
            raise machine_fault(error, out.path) or error from error
        raise WoodduckError(
            f"{out.path} can't be written to: {error.strerror}. Name another folder with --out."
        ) from None
    with lock:
        yield made


def _remove_empty(folders: list[Path], *, private: Path) -> None:
    shutil.rmtree(private, ignore_errors=True)
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _account(error: BaseException, cause: BaseException, study: Study) -> str:
    """What a failure's log says: a bug's whole traceback, but none of the inputs' secrets."""
    from woodduck.sources.paths import is_sql
    from woodduck.sources.script import read_script

    text = "".join(traceback.format_exception(cause))
    if isinstance(error, WoodduckError):
        text = str(error) if error is cause else f"{error}\n{cause}"
    for path in filter(is_sql, study.data_paths):
        with suppress(OSError, WoodduckError):
            text = read_script(path).without_secrets(text)
    return text


def _append(log: Path, message: str) -> None:
    # A log that can't be written must not hide the fault that it would have told of.
    with suppress(OSError), log.open("a", encoding="utf-8", errors="backslashreplace") as file:
        file.write(f"{utc_now().isoformat(timespec='milliseconds')}Z {message.rstrip()}\n")
