import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time

import pytest

import woodduck

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL or POSIX limits")

# Kills its own process just before the Nth time that a run renames, links or removes something.
KILLED_AT_A_STEP = """
import os, sys, woodduck
left, publishing = int(sys.argv[2]), False
def hook(event, arguments):
    global left, publishing
    publishing |= event == "shutil.copyfile"
    if publishing and event in ("os.symlink", "os.rename", "os.remove") and (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
sys.addaudithook(hook)
woodduck.run(sys.argv[1], force=True)
"""


def assert_whole(run):
    assert run.report.read_text(encoding="utf-8").rstrip().endswith(">")
    assert run.query("select max(run) as run from history").run[0] == run.summary["run"]
    assert (run.folder / "run.log").read_text().endswith("Finished.\n")


def debris(shop):
    return [path.name for path in (shop.out / ".woodduck").rglob("*") if path.name != "lock"]


@posix_only
def test_a_kill_at_any_moment_loses_nothing_and_the_next_run_clears_up(shop):
    finished = {shop.run().folder}

    def check(status):
        assert status in (0, -signal.SIGKILL)
        assert shop.latest.folder >= max(finished)
        finished.add(shop.latest.folder)
        for name in shop.runs:
            assert_whole(woodduck.open(shop.out / "runs" / name))
        assert {folder.name for folder in finished} <= set(shop.runs)

    began = time.monotonic()
    check(shop.shell("--force").returncode)
    length, moments = time.monotonic() - began, random.Random(0)
    for third in range(3):
        with subprocess.Popen(shop.command("--force", "--quiet")) as process:
            time.sleep(length * (third + moments.random()) / 3)
            process.kill()
        check(process.returncode)
    for step in (0, 2, 3):
        killed = subprocess.run(
            [sys.executable, "-c", KILLED_AT_A_STEP, shop.folder, str(step)], check=False
        )
        assert killed.returncode == -signal.SIGKILL
        check(killed.returncode)

    assert debris(shop)
    assert shop.run().folder == shop.latest.folder
    assert not debris(shop)
    assert "killed" in max(shop.out.glob("failed-attempts/*")).read_text()


@posix_only
@pytest.mark.parametrize("room", [10, 20_000, 1_000_000])
def test_a_full_disk_ends_in_a_message_and_keeps_the_last_good_run(shop, room):
    import resource

    good = shop.run()
    mail = shop.shell(
        "--force",
        "--quiet",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (mail.returncode, mail.stdout) == (1, "")
    assert "disk" in mail.stderr
    assert "Traceback" not in mail.stderr
    assert shop.runs == [good.folder.name]
    assert_whole(shop.latest)
    assert not debris(shop)


@posix_only
def test_a_killed_worker_is_the_machines_fault(shop):
    def kill_workers(stage):
        if stage == "Comparing models":
            for worker in multiprocessing.active_children():
                os.kill(worker.pid, signal.SIGKILL)

    with pytest.raises(woodduck.WoodduckError, match="was killed") as fault:
        shop.run(threads=2, progress=kill_workers)
    assert fault.value.exit_status == 1
    assert shop.runs == []


@pytest.mark.parametrize("text", [None, "", "size,region,noise,sales\n"])
def test_missing_or_empty_input_mails_what_happened_and_where_to_look(shop, text):
    good = shop.run()
    shop.data.unlink()
    if text is not None:
        shop.data.write_text(text)
    mail = shop.shell("--quiet")
    [log] = shop.out.glob("failed-attempts/*.log")
    assert mail.returncode == 2
    assert "sales.csv" in mail.stderr
    assert f"Log: {log}" in mail.stderr
    assert mail.stderr.splitlines()[0].removeprefix("Error: ") in log.read_text()
    assert shop.latest.folder == good.folder


def test_a_bug_keeps_its_traceback_and_the_log_holds_no_secret(shop, monkeypatch):
    def buggy(stage):
        raise KeyError(os.environ["SHOP_KEY"])

    monkeypatch.setenv("SHOP_KEY", "open-sesame")
    (shop.folder / "input.sql").write_text("from 'sales.csv' where region != '${SHOP_KEY}'")
    shop.configure(data="input.sql")
    with pytest.raises(KeyError, match="Log: "):
        shop.run(progress=buggy)
    [log] = shop.out.glob("failed-attempts/*.log")
    assert "Traceback" in log.read_text()
    assert "open-sesame" not in log.read_text()
