"""Publishing, with calls refused as Windows and some network shares refuse them."""

import errno
import json
import os
import shutil
from pathlib import Path

import duckdb
import pytest

import woodduck
from woodduck.monitoring import earlier

IN_USE = "The process cannot access the file because it is being used by another process"
NO_PRIVILEGE = OSError(errno.EINVAL, "A required privilege is not held by the client")


def refusing(error):
    def refuse(*_, **__):
        raise error

    return refuse


@pytest.fixture
def held(monkeypatch):
    """Refuse links and syncing. Return the set of files that other programs have open."""
    files, real_open = set(), os.open

    def open_no_folder(path, *rest, **options):
        # Python's own rmtree opens folders on POSIX, and names the `dir_fd` when it does.
        if "dir_fd" not in options and Path(path).is_dir():
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real_open(path, *rest, **options)

    def unless_held(call):
        def guarded(*paths, **options):
            for path in paths:
                if any(file.is_relative_to(path) for file in files):
                    raise PermissionError(errno.EACCES, IN_USE, str(path))
            return call(*paths, **options)

        return guarded

    monkeypatch.setattr(os, "symlink", refusing(NO_PRIVILEGE))
    monkeypatch.setattr(os, "fsync", refusing(OSError(errno.EBADF, "Bad file descriptor")))
    monkeypatch.setattr(os, "open", open_no_folder)
    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, unless_held(getattr(os, name)))
    return files


def files_of(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_without_links_latest_is_a_copy_that_is_known_as_its_run(shop, held, tmp_path):
    latest = shop.out / "latest"
    first = shop.run(pdf=True)
    assert not latest.is_symlink()
    assert files_of(latest) == files_of(first.folder)
    assert shop.run().folder == shop.latest.folder == woodduck.open(latest).folder == first.folder

    shop.configure(keep_runs=1, gates={"min_rows": 999})
    failed = shop.failing("min_rows")
    assert shop.runs == [first.folder.name, failed.folder.name]
    assert files_of(latest) == files_of(first.folder)

    (latest / "notes.txt").write_text("mine")
    (latest / "warehouse.duckdb.wal").write_text("left by a SQL client")
    shop.configure(keep_runs=1)
    last = shop.run(force=True)
    assert last.summary["previous"] == first.folder.name
    assert files_of(latest) == files_of(last.folder) | {"notes.txt": b"mine"}
    assert list(shop.out.glob("runs/*")) == [last.folder]
    assert {path.name for path in shop.out.glob(".woodduck/*")} <= {"lock"}
    assert woodduck.query(shop.out, "from history").passed.tolist() == [True, False, True]
    assert len(woodduck.predict(shop.out, shop.rows(5))) == 5
    woodduck.render(shop.out, tmp_path / "again", pdf=False)
    assert (tmp_path / "again" / "report.html").read_bytes() == last.report.read_bytes()

    (latest / "report.html").unlink()
    assert shop.run().folder == last.folder
    assert (latest / "report.html").read_bytes() == last.report.read_bytes()


def test_a_link_gives_way_to_a_copy_where_links_are_refused(shop, monkeypatch):
    run = shop.run()
    for error in (OSError(errno.EPERM, "Operation not permitted"), NotImplementedError()):
        with monkeypatch.context() as patch:
            patch.setattr(os, "symlink", refusing(error))
            run = shop.run(force=True)
        assert files_of(shop.out / "latest") == files_of(run.folder)
        shutil.rmtree(shop.out / "latest")
        assert shop.run().folder == shop.latest.folder == run.folder


@pytest.mark.skipif(os.name == "nt", reason="needs a symbolic link")
def test_a_link_that_nothing_can_replace_stays(shop, monkeypatch):
    first, replace = shop.run(), os.replace
    full = refusing(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
    monkeypatch.setattr(
        os, "replace", lambda old, new: (full if Path(new).name == "latest" else replace)(old, new)
    )
    with pytest.raises(woodduck.WoodduckError, match=r"its report is in .* disk is full"):
        shop.run(force=True)
    assert shop.latest.folder == first.folder
    assert len(shop.runs) == 2


def test_files_that_are_open_elsewhere_lose_no_run(shop, held, monkeypatch):
    latest = shop.out / "latest"
    shop.configure(keep_runs=1)
    first = shop.run()

    held.add(latest / "report.html")
    with pytest.raises(woodduck.WoodduckError, match="open in another program") as refusal:
        shop.run(force=True)
    second = shop.out / "runs" / shop.runs[-1]
    assert refusal.value.exit_status == 1
    assert f"its report is in {second}" in str(refusal.value)
    assert files_of(latest) == files_of(first.folder)

    held.add(scored := shop.folder / "scored.csv")
    with pytest.raises(woodduck.WoodduckError, match=r"scored\.csv can't be replaced.* Close"):
        first.predict(shop.rows(5), output=scored)

    held.clear()
    held.update({latest / "warehouse.duckdb", first.folder / "warehouse.duckdb"})
    caught_up = shop.run()
    assert caught_up.folder == shop.latest.folder == second
    assert "warehouse.duckdb is still an earlier run's" in caught_up.messages[-1]
    assert (latest / "report.html").read_bytes() == caught_up.report.read_bytes()
    assert len(first.query("from history")) == 1

    held.clear()
    assert shop.run().folder == second
    assert files_of(latest) == files_of(second)
    assert shop.runs == [second.name]

    # A SQL client that has the run's own warehouse open for writing bars even reading it.
    def unless_barred(call, error):
        return lambda file, *rest: (refusing(error) if file.parent == second else call)(file, *rest)

    in_use = duckdb.IOException(f'Cannot open file "warehouse.duckdb": {IN_USE}.')
    monkeypatch.setattr(earlier, "open_warehouse", unless_barred(earlier.open_warehouse, in_use))
    monkeypatch.setattr(shutil, "copyfile", unless_barred(shutil.copyfile, PermissionError()))
    assert shop.run(force=True).summary["previous"] == second.name


def test_a_report_that_cannot_be_published_is_kept_and_the_next_run_publishes_it(shop, held):
    def scan(stage):
        held.update(shop.out.glob(".woodduck/*/warehouse.duckdb"))

    with pytest.raises(woodduck.WoodduckError, match="open in another program") as refusal:
        shop.run(progress=scan)
    [folder] = {file.parent for file in held}
    assert f"its report is in {folder}" in str(refusal.value)
    report = (folder / "report.html").read_bytes()

    held.clear()
    assert shop.run().report.read_bytes() == report
    assert json.loads((shop.out / "latest" / "summary.json").read_bytes())["run"] == folder.name
