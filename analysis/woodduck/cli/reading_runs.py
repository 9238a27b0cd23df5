"""The commands that read a finished run."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

import woodduck
from woodduck.api.finished_run import FIGURE_FORMATS
from woodduck.cli import explanations, options
from woodduck.cli.console import progress, tell
from woodduck.cli.tables import FORMATS

_format = click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="table",
    help="How to print it.",
)
_model = click.option("--model", metavar="NAME", help="Any final model. Default: the chosen one.")


@click.command()
@click.argument("out")
@click.argument("sql", required=False)
@_format
def query(out: str, sql: str | None, form: str) -> None:
    """Run SQL on a run's warehouse. With no SQL, list its tables."""
    with woodduck.open(out).answering(sql) as result:
        names = [column[0] for column in result.description]
        rows = (row for batch in iter(lambda: result.fetchmany(10_000), []) for row in batch)
        FORMATS[form](names, rows)


@click.command()
@click.argument("out")
@click.argument("data")
@click.option(
    "-o", "--output", metavar="FILE", default="-", help="A .csv or .parquet file to write."
)
@_model
@options.reading
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to spread Parquet files over.")
def predict(out: str, data: str, output: str, **arguments: Any) -> None:
    """Predict new rows. With no -o, print them as CSV."""
    if arguments["cluster"] and output == "-":
        raise click.UsageError("A cluster writes to a file. Name it with -o.")
    with tempfile.TemporaryDirectory(prefix="woodduck-") as aside:
        file = Path(aside, "predictions.csv") if output == "-" else Path(output)
        with progress(quiet=False) as show:
            if show:
                show("Predicting")
            messages = woodduck.predict(out, data, output=file, **options.typed(arguments))
        for message in messages:
            tell(message)
        if output == "-":
            with file.open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)


@click.command()
@click.argument("out")
@click.argument("data")
@click.option("--where", metavar="SQL", help="Picks the rows, such as 'id = 7'. Default: all.")
@_model
@_format
@options.reading
def explain(out: str, data: str, form: str, **arguments: Any) -> None:
    """Show what each column adds to some rows' predictions, and their path down a single tree."""
    explanation = woodduck.open(out).explanation(data, **options.typed(arguments))
    for message in explanation.messages:
        tell(message)
    explanations.FORMATS[form](explanation)


@click.command()
@click.argument("out")
@click.option("--table", metavar="NAME", required=True, help="The table that holds the new rows.")
@click.option("--dialect", metavar="NAME", help="duckdb (the default) or postgres.")
@_model
def export(out: str, **arguments: Any) -> None:
    """Print the features and the model as one SELECT."""
    print(woodduck.export(out, **options.typed(arguments)), end="")


@click.command()
@click.argument("out")
@click.option("--to", metavar="DIR", required=True, help="Where to write the report.")
@options.flag("no-pdf", "Write only the HTML report.")
@click.option(
    "--figures",
    type=click.Choice(FIGURE_FORMATS, case_sensitive=False),
    help="Also write each chart as a file.",
)
def render(out: str, to: str, no_pdf: bool | None, figures: str | None) -> None:
    """Draw a run's report again, with no fitting."""
    for message in woodduck.render(out, to, pdf=not no_pdf, figures=figures):
        tell(message)
    click.echo(f"Report: {Path(to, 'report.html')}")


COMMANDS = [query, predict, explain, export, render]
