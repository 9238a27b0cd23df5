"""A run inside other programs: pools of processes, threads and a Jupyter kernel."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
import pytest
from jupyter_client.manager import start_new_kernel
from threadpoolctl import threadpool_info

import woodduck
from woodduck.sources.script import paths_from

# Well short of the two minutes for which idle workers wait.
PATIENCE = 90
IN_POOLS = """
import json, multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
import woodduck

def score(out):
    return woodduck.run(sys.argv[1], out=out, threads=2).summary["score"]

if __name__ == "__main__":
    # A fork inherits this run's idle workers and its connections.
    scores = [score("own")]
    for method in {"fork", "spawn"} & set(multiprocessing.get_all_start_methods()):
        context = multiprocessing.get_context(method)
        with context.Pool(1) as pool:
            scores += pool.map(score, [f"pool-{method}"])
        with ProcessPoolExecutor(1, context) as pool:
            scores += pool.map(score, [f"executor-{method}"])
    print(json.dumps(scores))
"""


def test_pools_of_processes_give_the_same_score_and_end(shop, tmp_path):
    (tmp_path / "pools.py").write_text(IN_POOLS)
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "pools.py", shop.folder]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    own, *others = json.loads(done.stdout)
    assert set(others) == {own}


def test_a_failure_in_one_thread_spares_the_others_and_the_processs_settings(shop, tmp_path):
    alone = shop.run().summary["score"]
    before = threadpool_info(), list(warnings.filters)
    together = threading.Barrier(3, timeout=PATIENCE)

    def run(name, threads):
        def meet(stage):
            if stage == "Comparing models":
                together.wait()
                if name == "failing":
                    raise KeyError(name)

        return shop.run(out=tmp_path / name, threads=threads, progress=meet).summary["score"]

    with ThreadPoolExecutor(3) as pool:
        failing, *others = map(pool.submit, [run] * 3, ["failing", "a", "b"], [2, 2, 1])
    assert isinstance(failing.exception(), KeyError)
    assert [other.result() for other in others] == [alone, alone]
    assert (threadpool_info(), warnings.filters) == before


def test_idle_workers_that_were_killed_are_replaced(shop):
    first = shop.run(threads=2)
    workers = multiprocessing.active_children()
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join()
    assert shop.run(threads=2, force=True).summary["score"] == first.summary["score"]


def test_a_relative_path_is_not_read_from_the_study_of_another_thread(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(1) as pool, paths_from(shop.folder, "from 'sales.csv'"):
        run = pool.submit(woodduck.run, "shop")
        wait([run], timeout=0.2)
    assert run.result().folder == shop.latest.folder


def test_a_jupyter_kernel_shows_the_report_and_ends_with_its_workers(shop):
    manager, client = start_new_kernel(startup_timeout=PATIENCE)
    shown = []
    try:
        cell = f"import woodduck; woodduck.run({str(shop.folder)!r}, threads=2)"
        client.execute_interactive(cell, timeout=PATIENCE, output_hook=shown.append)
        kernel = psutil.Process(manager.provisioner.pid)
        processes = [kernel, *kernel.children(recursive=True)]
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
    [output] = [one for one in shown if one["msg_type"] not in ("status", "execute_input")]
    assert output["content"]["data"]["text/html"].startswith("<iframe")
    _, alive = psutil.wait_procs(processes, timeout=2)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert shop.latest.summary["score"] == shop.run(force=True).summary["score"]


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C is sent to a POSIX process group")
@pytest.mark.parametrize("moment", ["workers start", "Comparing models"])
def test_ctrl_c_prints_no_traceback_and_leaves_nothing_behind(shop, moment):
    def reached(process):
        if moment == "workers start":
            # Two of the children only keep track of semaphores.
            return len(psutil.Process(process.pid).children()) > 2
        return any(moment in log.read_text() for log in shop.out.glob(".woodduck/*.log"))

    with subprocess.Popen(
        shop.command("--threads", "2"),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        while process.poll() is None and not reached(process):
            pass
        os.killpg(process.pid, signal.SIGINT)
        # Workers share the pipe, so it closes only when they have ended too.
        _, said = process.communicate(timeout=PATIENCE)
    assert (process.returncode, said) == (130, "Interrupted.\n")
    with pytest.raises(woodduck.WoodduckError, match="no finished run"):
        woodduck.open(shop.out)
