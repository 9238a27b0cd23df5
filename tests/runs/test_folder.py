import shutil
import subprocess
import sys

import duckdb
import pytest

import woodduck

HOLD_OPEN = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_second_run_on_the_folder_exits_75_and_the_first_goes_on(shop):
    seconds = []
    first = shop.run(progress=lambda stage: seconds or seconds.append(shop.shell("--quiet")))
    assert seconds[0].returncode == 75
    assert "Another run" in seconds[0].stderr
    assert shop.runs == [first.folder.name]


def test_a_person_with_the_warehouse_open_blocks_nothing(shop):
    shop.rows(5).to_csv(shop.folder / "new.csv", columns=["size", "region"], index=False)
    shop.configure(predict="new.csv")
    first = shop.run()
    command = [sys.executable, "-c", HOLD_OPEN, first.folder / "warehouse.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as person:
        person.stdout.readline()
        assert shop.run().folder == first.folder
        shop.save(shop.rows(), shop.rows(40, seed=1))
        assert shop.record(shop.run()).new_rows_scored == 40
        person.communicate(b"\n")


def test_bad_input_on_a_first_run_leaves_no_folder(shop):
    with pytest.raises(woodduck.WoodduckError, match="sails"):
        shop.run(target="sails", out=shop.out / "deep" / "er")
    assert not shop.out.exists()


@pytest.mark.parametrize("own", ["", "latest", "latest/notes.txt", "runs"])
def test_an_out_that_is_in_the_way_is_refused_and_loses_nothing(shop, own):
    (shop.out / own).parent.mkdir(parents=True, exist_ok=True)
    (shop.out / own).write_text("mine")
    before = contents(shop.out.parent)
    with pytest.raises(woodduck.WoodduckError, match="another folder"):
        shop.run()
    assert contents(shop.out.parent) == before


def test_an_out_that_cannot_be_made_is_bad_usage(shop):
    with pytest.raises(woodduck.WoodduckError, match="can't be written to") as refusal:
        shop.run(out=shop.data / "out")
    assert refusal.value.exit_status == 2


def test_keep_runs_spares_the_latest_and_all_that_woodduck_did_not_make(shop):
    own = [shop.out / "runs" / "2019" / "report.html", shop.out / "notes.txt"]
    own[0].parent.mkdir(parents=True)
    first, second, good = (shop.run(force=True) for _ in range(3))
    own.append(first.folder / "remarks.txt")
    for file in own:
        file.write_text("mine")
    shop.configure(keep_runs=1, gates={"min_rows": 999})
    failed = shop.failing("min_rows")
    kept = {file.parent for file in shop.out.glob("runs/*/warehouse.duckdb")}
    assert kept == {good.folder, failed.folder}
    assert not second.folder.exists()
    assert [file.read_text() for file in own] == ["mine"] * 3
    assert len(failed.query("from history")) == 4


@pytest.mark.parametrize("keeps_links", [True, False])
def test_a_copied_output_folder_goes_on_where_it_was(shop, keeps_links):
    first = shop.run()
    copy = shutil.copytree(shop.out, shop.out.with_name("copy"), symlinks=keeps_links)
    shutil.rmtree(shop.out)
    assert shop.run(out=copy).summary == woodduck.open(copy).summary
    second = shop.run(out=copy, force=True)
    assert second.summary["previous"] == first.folder.name
    assert woodduck.open(copy).folder == second.folder


def from_the_future(run):
    with duckdb.connect(run / "warehouse.duckdb") as connection:
        connection.execute("update run_info set format = 999")


@pytest.mark.parametrize(
    "damage",
    [lambda run: (run / "warehouse.duckdb").write_text("junk"), shutil.rmtree, from_the_future],
    ids=["corrupt", "moved", "newer"],
)
def test_a_damaged_last_run_is_reported_and_the_one_before_stands_in(shop, damage):
    first, last = shop.run(), shop.run(force=True)
    damage(last.folder)
    run = shop.run()
    [finding] = shop.found(run, "earlier_run")
    assert last.folder.name in finding["message"]
    assert str(shop.out) not in finding["message"]
    assert run.summary["previous"] == first.folder.name
    assert shop.latest.folder == run.folder
