import os

import pytest

from woodduck.monitoring import signature


def test_unchanged_input_returns_the_latest_run_and_force_makes_a_new_one(shop):
    first = shop.run()
    os.utime(shop.data, (0, 0))
    assert shop.run(threads=2, quiet=True, memory="2GB").folder == first.folder
    assert len(shop.runs) == 1

    printed = shop.shell()
    assert printed.returncode == 0
    assert printed.stdout == f"{first.summary['headline']}\nReport: {first.report}\n"
    assert "Nothing has changed" in printed.stderr

    assert shop.run(force=True).folder != first.folder


def test_a_change_to_anything_that_a_run_is_made_from_makes_a_new_run(shop, monkeypatch):
    def write(name, text):
        return lambda: (shop.folder / name).write_text(text, encoding="utf-8")

    def same_size_and_time():
        before = shop.data.stat()
        shop.data.write_bytes(shop.data.read_bytes().replace(b"north", b"south", 1))
        os.utime(shop.data, ns=(before.st_atime_ns, before.st_mtime_ns))

    features = "select _row, size, rate from source left join rates using (region)"
    settings = {"data": "input.sql", "predict": "new.csv", "stylesheet": "style.css"}
    write("input.sql", "from 'sales.csv'")()
    write("rates.sql", "from 'rates.csv'")()
    write("rates.csv", "region,rate\nnorth,1\nwest,2\n")()
    write("features.sql", features)()
    write("new.csv", "size,region,noise\n50,west,0\n")()
    write("style.css", "h1 { color: red }")()
    shop.configure(**settings)
    changes = {
        "nothing but the folder": lambda: None,
        "a file that the input reads": same_size_and_time,
        "a step": write("features.sql", features.replace("size", "size, noise")),
        "a file that a step reads": write("rates.csv", "region,rate\nnorth,1\nwest,3\n"),
        "the rows to predict": write("new.csv", "size,region,noise\n60,west,0\n"),
        "the stylesheet": write("style.css", "h1 { color: blue }"),
        "a setting": lambda: shop.configure(**settings, title="Sales"),
        "the version": lambda: monkeypatch.setattr(signature, "VERSION", "99"),
        "a lost file": lambda: (shop.out / "latest" / "predictions.csv").unlink(),
    }
    for count, (what, change) in enumerate(changes.items(), 1):
        change()
        shop.run()
        shop.run()
        assert len(shop.runs) == count, what


def test_asking_for_a_pdf_that_the_last_run_lacks_is_a_change(shop):
    assert shop.run().folder != shop.run(pdf=True).folder


@pytest.mark.parametrize("unknowable", ["frame", "clock"])
def test_input_that_cannot_be_known_always_runs(shop, fit, unknowable):
    script = shop.data.with_name("recent.sql")
    script.write_text("from 'sales.csv' where year(current_date) > 2000")
    data = shop.rows() if unknowable == "frame" else script
    assert (
        fit(data, target="sales", threads=1).folder != fit(data, target="sales", threads=1).folder
    )


def test_data_rewritten_during_a_run_is_not_taken_for_done(shop):
    original = shop.data.read_bytes()

    def rewrite(stage):
        if stage == "Reading the data":
            shop.save(shop.rows(200, seed=1))

    assert shop.run(progress=rewrite).summary["rows"]["read"] == 200
    shop.data.write_bytes(original)
    assert shop.run().summary["rows"]["read"] == 300
