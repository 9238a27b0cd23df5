import pytest
from click.testing import CliRunner

from fixtures.shop_runs import new_file, shop_run  # noqa: F401
from woodduck.cli import main


@pytest.fixture
def command():
    return lambda *arguments: CliRunner().invoke(
        main, list(map(str, arguments)), catch_exceptions=False
    )
