"""What the benchmarks share: where things are, timing a whole process, and writing a table."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
WOODDUCK = Path(sys.executable).with_name("woodduck")


@dataclass(frozen=True, order=True)
class Measured:
    seconds: float
    # The peak of the process and its children together.
    gigabytes: float


def measure(*arguments, program=WOODDUCK, repeats=1):
    """Return the best of some runs of a command."""
    return min(_once([str(part) for part in (program, *arguments)]) for _ in range(repeats))


def _once(command):
    peak, ended = 0, threading.Event()
    started = time.perf_counter()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def watch():
        nonlocal peak
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    threading.Thread(target=watch, daemon=True).start()
    errors = process.communicate()[1]
    seconds = time.perf_counter() - started
    ended.set()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{errors}")
    return Measured(seconds, peak / 1e9)


def timed(work, *arguments, **options):
    """Return a call's result and its seconds."""
    started = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - started


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)
