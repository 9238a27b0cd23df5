import html
import os
import re
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import woodduck
from shop import Shop
from woodduck.api.running import example_folder

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Send the tests that use a module's fixtures to one process, lest each make them again."""
    for item in items:
        scopes = {found[-1].scope for found in item._fixtureinfo.name2fixturedefs.values()}
        if "module" in scopes and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public tables beside the checkout. They may not be copied into it."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is not beside the checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def require_program():
    """Return a program's path, or skip the test. Under .ci/run, a missing program is a failure."""

    def find(name, *folders):
        path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, folders)])
        if found := shutil.which(name, path=path):
            return found
        absent = pytest.fail if os.environ.get("WOODDUCK_REQUIRE_PROGRAMS") else pytest.skip
        return absent(f"{name} is not installed")

    return find


@pytest.fixture
def fit(tmp_path):
    """Run on a table at quick effort, with no PDF, into a folder of the test's own.

    Models are fitted in this process, as a run that fails ends its workers, and new ones are slow.
    """

    def run(data, **options):
        defaults = {"out": tmp_path / "out", "effort": "quick", "pdf": False, "threads": 1}
        return woodduck.run(data, **defaults | options)

    return run


@pytest.fixture(scope="session")
def shared_run(tmp_path_factory):
    """Return a run that `make(folder)` writes to folder/out, once for all test processes."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base

    def run(name, make):
        with FileLock(base / f"{name}.lock"):
            if not (base / name / "out" / "latest").exists():
                make(base / name)
        return woodduck.open(base / name / "out")

    return run


@pytest.fixture(scope="session")
def demo_run(shared_run):
    """Return a demo's run. Under .ci/run, it is the one that the installed wheel has made."""

    def run(name):
        if made := os.environ.get("WOODDUCK_DEMO_RUNS"):
            return woodduck.open(Path(made, name))
        study = example_folder(name)
        return shared_run(name, lambda folder: woodduck.run(study, out=folder / "out", pdf=False))

    return run


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture(scope="session")
def page_text():
    """Return the words that a run's HTML report shows."""

    def read(run):
        page = (run.folder / "report.html").read_text(encoding="utf-8")
        body = re.sub(r"</?(var|span)[^>]*>", "", page.partition("<body>")[2])
        return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())

    return read
