import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import woodduck

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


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
    """Run on a table at quick effort, with no PDF, into a folder of the test's own."""

    def run(data, **options):
        defaults = {"out": tmp_path / "out", "effort": "quick", "pdf": False}
        return woodduck.run(data, **defaults | options)

    return run


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """Return a demo's run, made once for each test process, with no PDF."""
    out, runs = tmp_path_factory.mktemp("demos"), {}

    def run(name):
        if name not in runs:
            [runs[name]] = woodduck.demo(name, out=out, pdf=False)
        return runs[name]

    return run
