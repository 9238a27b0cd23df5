"""The commands that read a finished run."""

from pathlib import Path

import click

import woodduck
from woodduck.cli import options
from woodduck.cli.console import tell
from woodduck.cli.tables import FORMATS


@click.command()
@click.argument("out")
@click.argument("sql", required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="table",
    help="How to print it.",
)
def query(out: str, sql: str | None, form: str) -> None:
    """Run SQL on a run's warehouse. With no SQL, list its tables."""
    with woodduck.open(out).answering(sql) as result:
        names = [column[0] for column in result.description]
        rows = (row for batch in iter(lambda: result.fetchmany(10_000), []) for row in batch)
        FORMATS[form](names, rows)


@click.command()
@click.argument("out")
@click.option("--to", metavar="DIR", required=True, help="Where to write the report.")
@options.flag("no-pdf", "Write only the HTML report.")
def render(out: str, to: str, no_pdf: bool | None) -> None:
    """Draw a run's report again, with no fitting."""
    for message in woodduck.render(out, to, pdf=not no_pdf):
        tell(message)
    click.echo(f"Report: {Path(to, 'report.html')}")


COMMANDS = [query, render]
