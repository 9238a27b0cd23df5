"""What differs between Linux, macOS, Windows and network shares."""

import errno
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# Held by a thread that moves the process's working directory, or that needs it to stay.
WORKING_DIRECTORY = threading.RLock()

# Windows' ERROR_SHARING_VIOLATION and ERROR_LOCK_VIOLATION, whose text is in the user's language.
_SHARING_VIOLATIONS = (32, 33)
_LOCKED = re.compile(
    r"could not set lock|conflicting lock|database is locked|file is already open in"
    r"|being used by another process|another process has locked|sharing violation",
    re.IGNORECASE,
)
_QUOTED_PATH = re.compile(r'"[^"\n]*"')
# Windows' C library has no text for a quota, and DuckDB gives Windows' own for a full disk.
_NO_ROOM = re.compile(
    rf"{os.strerror(errno.ENOSPC)}|{os.strerror(errno.EFBIG)}"
    r"|Dis[ck] quota exceeded|not enough space on the disk"
)
# Seconds. On Windows a virus scanner holds a new file for a moment, and so blocks its folder too.
_PAUSES_FOR_A_SCANNER = (0.05, 0.2, 0.75)


def is_windows() -> bool:
    return sys.platform == "win32"


def is_locked(error: BaseException) -> bool:
    """Whether a file was refused because another program has it open."""
    if isinstance(error, OSError) and error.strerror:
        # Linux reports a Windows share's sharing violation as EBUSY.
        by_code = getattr(error, "winerror", 0) in _SHARING_VIOLATIONS or error.errno == errno.EBUSY
        return by_code or bool(_LOCKED.search(error.strerror))
    return bool(_LOCKED.search(_QUOTED_PATH.sub("", str(error))))


def lack_of_room(error: BaseException) -> str | None:
    """Return the system's words for a full disk or quota, if the error holds them."""
    found = _NO_ROOM.search(str(error))
    return found[0] if found else None


def sync(*paths: Path) -> None:
    """Write files and folders through to the disk, as far as the system offers that."""
    for path in paths:
        try:
            # Windows syncs only what is open for writing, and opens no folder.
            descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        except OSError as error:
            if error.errno == errno.EIO or lack_of_room(error):
                raise


def move(source: Path, destination: Path) -> None:
    """Rename in one step, over a file if there is one."""
    for pause in _PAUSES_FOR_A_SCANNER:
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(pause)
    source.replace(destination)


def check_replaceable(file: Path) -> None:
    """Raise what replacing a file would, and change nothing."""
    with suppress(FileNotFoundError):
        move(file, file)


def path_from(folder: Path, path: Path) -> str:
    """Spell a path from a folder, as every system reads it. Another drive has no relative path."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return path.as_posix()


def wait_for_end_of_parent(parent: int) -> None:
    if sys.platform == "win32":
        # There an orphan keeps its parent's id.
        import _winapi

        process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        _winapi.WaitForSingleObject(process, _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(0.2)


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Put Ctrl-C off until the block ends. On POSIX, processes started in it never get one."""
    with ExitStack() as undo:
        handler = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is threading.main_thread() and callable(handler):
            held = undo.enter_context(ExitStack())
            signal.signal(signal.SIGINT, lambda *caught: held.callback(handler, *caught))
            undo.callback(signal.signal, signal.SIGINT, handler)
        if sys.platform != "win32":
            from multiprocessing import resource_tracker

            # It would otherwise start with the first process, and lift the mask as it does.
            resource_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def look_in_homebrew() -> None:
    """Let ctypes, through which WeasyPrint finds Pango, see Homebrew's libraries on macOS.

    Unlike the system's loader, ctypes reads the variable at each search, so it can be set late.
    """
    if sys.platform == "darwin":
        name = "DYLD_FALLBACK_LIBRARY_PATH"
        brew = os.environ.get("HOMEBREW_PREFIX", "/opt/homebrew")
        # Setting the variable replaces its default.
        usual = os.environ.get(name) or f"{Path.home()}/lib:/usr/local/lib:/usr/lib"
        os.environ[name] = ":".join(dict.fromkeys([*usual.split(":"), f"{brew}/lib"]))


def how_to_install_pango() -> str:
    system: str = sys.platform
    if system == "darwin":
        return "Install it with 'brew install pango'"
    if system == "win32":
        return (
            "Install MSYS2 from msys2.org into C:\\msys64, and in its UCRT64 shell run "
            "'pacman -S mingw-w64-ucrt-x86_64-pango'"
        )
    return (
        "Install it with 'apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0' or "
        "'dnf install pango'"
    )
