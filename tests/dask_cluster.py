"""A real Dask scheduler and two worker processes on loopback."""

import subprocess
import sys
from contextlib import contextmanager

from distributed import Client


@contextmanager
def loopback_cluster(folder):
    """Yield a client, and the workers' processes."""
    file = folder / "scheduler.json"
    scheduler = ["distributed.cli.dask_scheduler", "--port", "0"]
    worker = ["distributed.cli.dask_worker", "--nthreads", "1", "--no-nanny"]
    shared = [
        "--host",
        "127.0.0.1",
        "--dashboard-address",
        "127.0.0.1:0",
        "--no-dashboard",
        "--scheduler-file",
        file,
    ]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", *line, *shared], stderr=subprocess.DEVNULL, cwd=folder
        )
        for line in (scheduler, worker, worker)
    ]
    try:
        with Client(scheduler_file=file, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
