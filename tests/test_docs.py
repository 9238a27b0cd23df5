"""The docs say what the product does."""

import re
from pathlib import Path

import pytest

from woodduck.cli import main
from woodduck.settings.study import Study
from woodduck.warehouse import documented_tables
from woodduck.warehouse.schema import FORECAST_SCHEMA

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE_START = "<!-- The tables below are checked against the warehouse's own comments. -->\n"


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_command_option_and_key_is_documented():
    text = page("commands.md")
    assert all(f"`woodduck {name}" in text for name in main.commands)
    options = [option.opts[-1] for option in main.commands["run"].params[1:]]
    assert [option for option in options if f"`{option}" not in text] == []
    keys = set(Study.model_fields) - {"folder", "pinned", "several", "pdf", "types"}
    assert {
        key for key in keys if f"`{key}`" not in text and f"--{key.replace('_', '-')}" not in text
    } == set()


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_commands_in_the_docs_exist_and_links_lead_somewhere(file):
    text = file.read_text(encoding="utf-8")
    for name, rest in re.findall(
        r"(?m)^woodduck (\w+)([^#|\n]*)", "\n".join(re.findall(r"(?s)```sh\n(.*?)```", text))
    ):
        known = {spelling for option in main.commands[name].params for spelling in option.opts}
        assert set(re.findall(r" (--[a-z-]+)", rest)) <= known
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = file.parent / target if target else file
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_warehouse_reference_is_its_comments(demo_run, tmp_path):
    run = demo_run("quadratic")
    columns = run.query(
        "select table_name, t.comment as rows, column_name, c.comment as meaning "
        "from duckdb_tables() as t join duckdb_columns() as c using (database_name, table_name) "
        "where database_name = 'warehouse' order by table_name, column_index"
    )
    assert columns.notna().all(axis=None)
    expected = ""
    for (table, rows), own in columns.groupby(["table_name", "rows"]):
        if table not in ("source", "features"):
            lines = "".join(f"| `{c.column_name}` | {c.meaning} |\n" for c in own.itertuples())
            expected += f"\n## {table}\n\n{rows}\n\n| Column | Meaning |\n|---|---|\n{lines}"
    for table in documented_tables(FORECAST_SCHEMA):
        lines = "".join(f"| `{name}` | {meaning} |\n" for name, meaning in table.columns.items())
        expected += (
            f"\n## {table.name}\n\n{table.meaning}\n\n| Column | Meaning |\n|---|---|\n{lines}"
        )
    introduction, reference = page("warehouse.md").split(REFERENCE_START)
    (tmp_path / "warehouse.md").write_text(
        introduction + REFERENCE_START + expected, encoding="utf-8"
    )
    assert reference == expected, f"Copy {tmp_path / 'warehouse.md'} to docs/"
