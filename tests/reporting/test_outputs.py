"""The report as a real browser and a real PDF reader see it."""

import builtins
import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from markupsafe import Markup
from playwright.sync_api import sync_playwright

from woodduck import reporting
from woodduck.reporting.blocks import Paragraph, ReportSection
from woodduck.reporting.page import compose, render
from woodduck.reporting.pdf import write_pdf
from woodduck.reporting.run import RunFacts
from woodduck.warehouse import Database

CLIPPED_TEXT = """() => [...document.querySelectorAll('svg text')].filter(text => {
    const own = text.getBoundingClientRect(), all = text.closest('svg').getBoundingClientRect();
    return own.left < all.left - 1 || own.right > all.right + 1 || own.bottom > all.bottom + 1;
}).map(text => text.textContent)"""


@pytest.fixture
def pdf_text(require_program):
    def read(path, *options):
        command = [require_program("pdftotext"), *options, path, "-"]
        return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout

    return read


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX user id")
def test_the_page_fits_phones_and_desks_and_loads_nothing(awkward, demo_run, require_program):
    flags = ["--disable-background-networking", *["--no-sandbox"] * (os.geteuid() == 0)]
    errors, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=require_program("chromium"), args=flags
        )
        page = browser.new_page()
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        runs = [demo_run("bike"), demo_run("titanic"), awkward]
        addresses = [(run.folder / "report.html").as_uri() for run in runs]
        for address in addresses:
            page.goto(address)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            for width in (390, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                assert page.evaluate(CLIPPED_TEXT) == []
        assert (
            page.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
        )
    assert errors == []
    assert requests == addresses


def test_the_pdf_keeps_users_text_and_every_column_on_the_page(awkward, pdf_text):
    text = pdf_text(awkward.folder / "report.pdf")
    for typed in ["北京", "서울", "$5-$10", "<b>x</b>", "wide_column_24", "1,234,591"]:
        assert typed in text
    boxes = pdf_text(awkward.folder / "report.pdf", "-bbox")
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) < 560


def test_the_pdf_answers_on_page_one_and_stays_short(demo_run, pdf_text, tmp_path):
    with Database(demo_run("titanic").folder / "warehouse.duckdb") as db:
        assert reporting.write_report(db, tmp_path, pdf=True) == []
    pages = pdf_text(tmp_path / "report.pdf").split("\f")[:-1]
    assert len(pages) <= 12
    for part in ["95% interval", "times chance", "How it was tested", "What to distrust"]:
        assert part in pages[0]
    assert any(page.count("gini") >= 29 for page in pages)


@pytest.mark.parametrize("push", [0, 150, 300, 600])
def test_wherever_the_tree_falls_its_rules_follow_it_and_no_page_is_half_empty(
    demo_run, pdf_text, tmp_path, push
):
    with Database(demo_run("titanic").folder / "warehouse.duckdb") as db:
        report = compose(RunFacts(db))
    start = next(place for place, section in enumerate(report.sections) if section.reordered)
    filler = ReportSection("Before", [Paragraph("Text above the tree.")])
    pushed = Markup(f"#section-2 {{ padding-top: {push}px }}")
    sections = [report.sections[0], filler, *report.sections[start:]]
    report = replace(report, sections=sections, stylesheet=pushed)
    write_pdf((render(report, paper=True, reordered=r) for r in (False, True)), tmp_path / "t.pdf")
    text = pdf_text(tmp_path / "t.pdf")
    assert text.index("Diagram of tree_depth_4") < text.index("Rules of tree_depth_4")
    for page in pdf_text(tmp_path / "t.pdf", "-bbox").split("<page")[1:-1]:
        bottoms = [y for y in map(float, re.findall(r'yMax="([\d.]+)"', page)) if y < 795]
        assert max(bottoms) > 842 / 2


@pytest.mark.skipif(sys.platform != "linux", reason="expects the advice for Linux")
def test_without_pango_the_html_is_written_and_the_message_says_what_to_install(
    awkward, tmp_path, monkeypatch, capsys
):
    real_import = builtins.__import__

    def without_pango(name, *rest, **options):
        if name == "weasyprint":
            print("banner")
            raise OSError("cannot load library")
        return real_import(name, *rest, **options)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    with Database(awkward.folder / "warehouse.duckdb") as db:
        [message] = reporting.write_report(db, tmp_path, pdf=True)
    assert "libpango" in message
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert capsys.readouterr().out == ""


def test_a_missing_glyph_names_the_font_to_install(tmp_path):
    [message] = write_pdf(["<p>\U0010fff0\U00030000\u0378</p>"], tmp_path / "report.pdf")
    assert "fonts-noto-cjk" in message
