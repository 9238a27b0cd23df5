"""The charts as matplotlib figures, as files, and inside the page."""

import lzma
import os
import re
import shutil
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import woodduck
from tables import homes
from woodduck.errors import WoodduckError


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def test_figures_have_plain_names_and_their_own_titles(awkward):
    figures = awkward.figures()
    assert {"line", "dots", "roc_curve", "effect_of_size"} <= set(figures)
    assert all(re.fullmatch(r"\w+", name) for name in figures)
    assert all(isinstance(figure, Figure) for figure in figures.values())
    assert 'Effect of size "$$"' in texts(figures["effect_of_size"])
    assert figures["line"]._repr_png_().startswith(b"\x89PNG")


def test_svg_files_keep_users_text_as_text(awkward, tmp_path):
    with warnings.catch_warnings(action="error"):
        assert awkward.render(tmp_path, pdf=False, figures="svg") == []
    assert {path.stem for path in tmp_path.glob("*.svg")} == set(awkward.figures())
    drawn = ElementTree.parse(tmp_path / "effect_of_i_place_i_価格.svg").getroot()
    assert {"北京", "$5-$10", "<b>x</b>"} <= set(drawn.itertext())


def test_an_unknown_format_is_refused(awkward, tmp_path):
    with pytest.raises(WoodduckError, match="Choose png or svg"):
        woodduck.render(awkward.folder, tmp_path, figures="gif")


def test_figures_are_masked_like_the_report(fit):
    table = homes(400)
    table["price"] += 200 * (table["district"] == "north")
    figures = fit(table, target="price", private=["district"]).figures()
    assert "district 1" in texts(figures["effect_of_district"])
    assert "north" not in str([texts(figure) for figure in figures.values()])


def test_the_page_is_the_same_in_any_thread_and_style_and_its_ids_differ(awkward, tmp_path):
    def page(name):
        awkward.render(tmp_path / name, pdf=False)
        return (tmp_path / name / "report.html").read_text(encoding="utf-8")

    own = {"font.size": 30, "axes.grid": True, "backend": "pdf"}
    with matplotlib.rc_context(own), ThreadPoolExecutor() as pool:
        before = matplotlib.rcParams.copy()
        assert set(pool.map(page, "ab")) == {awkward.report.read_text(encoding="utf-8")}
        assert dict.__eq__(matplotlib.rcParams, before)
    ids = re.findall(r' id="(.*?)"', awkward.report.read_text(encoding="utf-8"))
    assert len(ids) == len(set(ids))


def test_an_old_run_gives_pngs_in_silence_where_no_cache_can_be_kept(tmp_path):
    stored = Path(__file__).parents[1] / "fixtures/format_1/multiclass"
    old = shutil.copytree(stored, tmp_path / "old")
    (old / "warehouse.duckdb").write_bytes(
        lzma.decompress((old / "warehouse.duckdb.xz").read_bytes())
    )
    nowhere = os.environ | {"MPLCONFIGDIR": str(old / "summary.json" / "cache")}
    command = ["render", old, "--to", tmp_path, "--no-pdf", "--figures", "png"]
    done = subprocess.run(
        [sys.executable, "-m", "woodduck", *command], env=nowhere, capture_output=True, check=True
    )
    assert done.stderr == b""
    assert (tmp_path / "roc_curve.png").read_bytes().startswith(b"\x89PNG")


def test_a_headline_and_a_prediction_load_no_matplotlib(awkward):
    script = """if True:
        import sys, woodduck, woodduck.reporting
        run = woodduck.open(sys.argv[1])
        run.explain(run.query("select * exclude (_row) from source limit 1"))
        with run.warehouse() as db:
            woodduck.reporting.headline(db)
        assert "matplotlib" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script, awkward.folder], check=True)
