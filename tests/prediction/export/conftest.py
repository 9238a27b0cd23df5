import sys

import pytest

import engines
from fixtures.shop_runs import new_file, shop_run  # noqa: F401


@pytest.fixture(scope="session")
def postgres(require_program):
    if sys.platform == "win32":
        pytest.skip("the server is reached through a Unix socket")
    with engines.postgres_server(require_program("initdb", *engines.POSTGRES_FOLDERS)) as server:
        yield server


@pytest.fixture(params=["duckdb", "postgres"])
def agrees(request):
    """Check that a run's export gives what its `predict` gives, on each engine in turn."""
    dialect = request.param
    engine = engines.on_duckdb if dialect == "duckdb" else request.getfixturevalue(dialect).on_file

    def check(run, file, model=None, table="new_rows"):
        exported = engine(run.export(table, dialect, model), file, table)
        assert engines.largest_gap(exported, run.predict(file, model)) < 1e-9, model
        return exported

    return check
