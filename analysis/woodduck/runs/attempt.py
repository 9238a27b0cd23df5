"""One attempt at a run: it holds the output folder, keeps a log, and clears up after itself."""

import errno
import shutil
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from woodduck import system
from woodduck.errors import BusyError, MachineError, WoodduckError
from woodduck.runs.faults import file_fault, machine_fault
from woodduck.runs.folder import LOG_FILE, REPORT_FILE, RUN_ID, OutputFolder
from woodduck.settings.study import Study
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
        self.building = self.scratch.with_name(self.id)
        self._log = self.scratch.with_name(f"{self.id}.log")
        # Once its report is written, nothing may throw it away.
        self.finished = False

    def begin(self, study: str) -> None:
        self._clear()
        for left in sorted(self.scratch.parent.iterdir()):
            if RUN_ID.fullmatch(left.stem):
                # What is refused today is tried again by the next run.
                with suppress(OSError):
                    self._clear_up_after_another(left)
        self.scratch.mkdir(exist_ok=True)
        self.building.mkdir()
        self.log(f"woodduck {VERSION} started on {study}.")

    def log(self, message: str) -> None:
        _append(self._log, message)

    def finish(self, *, passed: bool) -> Path:
        """Each step is on the disk before the next begins, so a power cut is as safe as a kill."""
        self.log("Finished." if passed else "Finished, but a gate failed.")
        self.finished = True
        try:
            system.sync(*self.building.iterdir())
            self._log.touch()
            system.sync(shutil.copyfile(self._log, self.building / LOG_FILE), self.building)
            return self.out.add_run(self.building)
        except OSError as error:
            folder = self.building if self.building.exists() else self.out.path / "runs" / self.id
            raise MachineError(
                f"The run is finished, and its report is in {folder}, but it could not be "
                f"published. {file_fault(error, self.out.path)} Then run again."
            ) from error

    def end(self) -> None:
        self._clear()
        with suppress(OSError):
            self._log.unlink()

    def fail(self, cause: str) -> Path | None:
        """Return the attempt's log, if the disk lets it be kept."""
        self._clear()
        self.log(f"Failed. {cause}")
        with suppress(OSError):
            return self._keep_log(self._log)
        return None

    def _clear(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        if not self.finished:
            shutil.rmtree(self.building, ignore_errors=True)

    def _clear_up_after_another(self, left: Path) -> None:
        if left.is_file():
            _append(
                left, "Found unfinished by the next run: it was killed, or the machine stopped."
            )
            self._keep_log(left)
        elif (left / LOG_FILE).exists():
            # A run gets its log only when all else is on the disk.
            self.out.add_run(left)
        else:
            shutil.rmtree(left)

    def _keep_log(self, log: Path) -> Path:
        folder = self.out.path / _FAILED_LOGS
        folder.mkdir(exist_ok=True)
        kept = log.replace(folder / log.name)
        logs = sorted(file for file in folder.glob("*.log") if RUN_ID.fullmatch(file.stem))
        for old in logs[:-_MOST_FAILED_LOGS]:
            with suppress(OSError):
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
            is_bad_input = getattr(error, "exit_status", None) == WoodduckError.exit_status
            if is_bad_input and made and not out.runs():
                shutil.rmtree(out.path / _PRIVATE, ignore_errors=True)
                raise
            log = attempt.fail(_log_entry(error, cause, study))
            if out.latest.exists() and not attempt.finished:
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
    try:
        with lock:
            yield made
    except WoodduckError:
        # Those that stayed empty. Windows removes the lock's file only once it is released.
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
        raise


def _log_entry(error: BaseException, cause: BaseException, study: Study) -> str:
    """What a failure's log says: a bug's whole traceback, but none of the inputs' secrets."""
    from woodduck.sources.paths import is_sql
    from woodduck.sources.script import read_script

    text = "".join(traceback.format_exception(cause))
    if isinstance(error, KeyboardInterrupt):
        text = "Interrupted."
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
