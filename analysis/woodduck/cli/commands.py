"""Each command parses, calls the Python verb of its name, and prints."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import woodduck
from woodduck.cli.comparisons import COMPARISON_FORMATS
from woodduck.cli.console import Commands, progress, tell
from woodduck.cli.explanations import EXPLANATION_FORMATS
from woodduck.cli.printing import FORMATS

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
_HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
_format = click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="table",
    help="How to print it.",
)
_model = click.option("--model", metavar="NAME", help="Any final model. Default: the chosen one.")


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _option(name: str, metavar: str, text: str, **settings: Any) -> Decorator:
    return click.option(f"--{name}", metavar=metavar, help=text, **settings)


def _flag(name: str, text: str) -> Decorator:
    return click.option(f"--{name}", is_flag=True, default=None, help=text)


def _types(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise click.BadParameter("write it as COL=TYPE, such as zip=text.")
    return dict(pair.rsplit("=", 1) for pair in pairs)


def _typed(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out the options that were not typed, so that study.toml keeps its say."""
    return {key: value for key, value in options.items() if value not in (None, (), {})}


# The options that several commands share. Each is a key of study.toml.
_no_pdf = _flag("no-pdf", "Write only the HTML report.")
_repeating = _together(
    _flag("force", "Run even if nothing has changed."), _flag("quiet", "Print nothing but errors.")
)
_reading = _together(
    _option("sheet", "NAME", "The sheet of a workbook."),
    _option("table", "NAME", "The table in a DuckDB or SQLite file, or the file in a zip archive."),
    _option("encoding", "NAME", "The text encoding, such as cp1252."),
    _option("separator", "CHAR", "What parts the fields of a text file."),
    _option("header-row", "N", "The line or row that names the columns; 0 if none does."),
    _option("date-order", "ORDER", "day-first, month-first or year-first."),
    _option("decimal", "MARK", "point or comma."),
    click.option(
        "--type",
        "types",
        metavar="COL=TYPE",
        multiple=True,
        callback=_types,
        help="Set a column's type. Repeatable.",
    ),
)

_with = click.option(
    "--with",
    "with_",
    metavar="[NAME=]FILE",
    multiple=True,
    help="A related table, such as orders.csv. Repeatable.",
)

_study = _together(
    _option("target", "COL", "The column to predict. Repeatable.", multiple=True),
    _option("out", "DIR", "Where runs go. Default: under reports/."),
    _option("task", "TASK", "regression, binary, multiclass or forecast."),
    _option("metric", "NAME", "What chooses the model, such as mae, roc_auc or a study's own."),
    _option("effort", "LEVEL", "quick, standard (the default) or best."),
    _option("tree", "KIND", "The tree that is drawn: cart (the default), c45 or chaid."),
    _option("time-limit", "SECONDS", "Bounds the time that the run takes, at any effort."),
    _option("split", "KIND", "random, time or group."),
    _option("holdout", "FRACTION", "The share of rows set aside for the score. Default: 0.2."),
    _option("time", "COL", "Split by this column, earlier from later; or a forecast's time."),
    _option("group", "COL", "Keep the rows of each of its values together."),
    _option("weight", "COL", "Weight rows by this column."),
    _option("exposure", "COL", "Model the target as a rate per unit of this column."),
    _option(
        "as-of", "COL", "The moment at which each row is predicted: it sees only earlier events."
    ),
    _with,
    _option("horizon", "N", "Forecast this many periods ahead."),
    _option("series", "COL", "A column that names a forecast's series. Repeatable.", multiple=True),
    _option("every", "PERIOD", "Sum rows to each hour, day, week, month, quarter or year."),
    _option("holidays", "CODE", "Give a forecast a holiday calendar, such as US or DE-BY."),
    _option("test", "DATA", "Labelled rows to use as the holdout."),
    _option("predict", "DATA", "Rows to score into predictions.csv."),
    _option("drop", "COL", "Keep a column out of the models. Repeatable.", multiple=True),
    _option("keep", "COL", "Keep an excluded column, or its codes. Repeatable.", multiple=True),
    _option("by", "COL", "Score each group of this column. Repeatable.", multiple=True),
    _option("positive", "LABEL", "The positive class of a binary target."),
    _option("threshold", "P", "Predict the positive class from this probability on."),
    _option("cost", "X", "Two classes: what acting on a row costs. Goes with --gain."),
    _option("gain", "Y", "What acting on a positive row brings, before the cost."),
    _option("top", "N|P%", "Two classes: how many rows you can act on, such as 500 or 10%."),
    _option("interval", "LEVEL", "What prediction intervals should cover. Default: 0.9."),
    _option("seed", "N", "The seed of every random choice. Default: 0."),
    _reading,
    _option("threads", "N", "The processor cores to use."),
    _option("memory", "SIZE", "The memory to stay within, such as 4GB."),
    _option("cluster", "ADDRESS", "A Dask scheduler to spread the fits over."),
    _no_pdf,
)


@click.group("woodduck", Commands, context_settings=_HELP)
@click.version_option(woodduck.__version__, prog_name="woodduck")
def main() -> None:
    """Turn a table and a target column into a model report that you can trust and e-mail."""


@main.command()
@click.argument("name", required=False)
@click.option("--out", metavar="DIR", default="reports", help="Each goes to DIR/NAME.")
@_flag("no-pdf", "Write only the HTML reports.")
@_repeating
def demo(name: str | None, **settings: Any) -> None:
    """Run an example study: bike, bike_forecast, retail, titanic or quadratic. Default: all."""
    with progress(quiet=settings["quiet"]) as show:
        runs = woodduck.demo(name, progress=show, **_typed(settings))
    for finished in [] if settings["quiet"] else runs:
        _announce(finished)


@main.command()
@click.argument("data", metavar="DATA|STUDY_DIR")
@_study
@click.option("--keep-runs", metavar="N", help="Remove all but this many runs, and the latest.")
@_repeating
def run(data: str, **settings: Any) -> None:
    """Fit models and write the report.

    DATA is a file, a glob or a .sql file of one SELECT, and needs --target. For a study folder,
    options override its study.toml.
    """
    from woodduck.settings.loading import load_study

    quiet = load_study(data, _typed(settings)).quiet
    with progress(quiet=quiet) as show:
        finished = woodduck.run(data, progress=show, **_typed(settings))
    if not quiet:
        _announce(finished)


@main.command()
@click.argument("folder", metavar="STUDY_DIR")
@click.option("--data", metavar="DATA", help="The table to write a study for.")
@click.option("--example", metavar="NAME", help="Copy a demo's study instead.")
@_study
def init(folder: str, **settings: Any) -> None:
    """Write study.toml and the generated SQL, to edit.

    For a folder that has a study.toml and no SQL, write only the SQL.
    """
    with progress():
        woodduck.init(folder, **_typed(settings))
    click.echo(f"Wrote the study. Edit it, then: woodduck run {folder}")


@main.command()
@click.argument("study", metavar="STUDY_DIR")
@_study
def check(study: str, **settings: Any) -> None:
    """Read a study's data and run its SQL. No model is kept."""
    with progress():
        checked = woodduck.check(study, **_typed(settings))
    tell(*(finding.message for finding in checked.findings))
    click.echo(
        f"The study is sound: {checked.rows:,} labelled rows, {len(checked.features):,} features."
    )
    click.echo(f"Task: {checked.task}. Metric: {checked.metric}. Split: {checked.split}.")
    click.echo(f"Steps: {', '.join(checked.steps)}")
    for name, reason in checked.excluded.items():
        click.echo(f"Excluded {name}: {reason}")


@main.command()
@click.argument("study", metavar="STUDY_DIR")
@click.option("--at", metavar="CRON", required=True, help='When to run, such as "0 6 * * *".')
@click.option("--out", metavar="DIR", help="Where runs go. Default: as for run, from here.")
@_no_pdf
def schedule(study: str, **settings: Any) -> None:
    """Check a study, and print the crontab line that runs it. Nothing is installed.

    On Windows, the command that adds it to Task Scheduler is printed too.
    """
    with progress():
        line = woodduck.schedule(study, **_typed(settings))
    click.echo(line)
    if line.schtasks:
        click.echo(line.schtasks)
    tell(*line.notes)


def _announce(finished: "woodduck.Run") -> None:
    tell(*finished.messages)
    here, report = Path.cwd(), finished.report
    click.echo("\n".join([finished.summary["headline"], *finished.summary.get("advice", [])]))
    click.echo(f"Report: {os.path.relpath(report) if report.is_relative_to(here) else report}")


@main.command()
@click.argument("out")
@click.argument("sql", required=False)
@_format
def query(out: str, sql: str | None, form: str) -> None:
    """Run SQL on a run's warehouse. With no SQL, list its tables."""
    with woodduck.open(out).answering(sql) as result:
        names = [column[0] for column in result.description]
        rows = (row for batch in iter(lambda: result.fetchmany(10_000), []) for row in batch)
        FORMATS[form](names, rows)


@main.command()
@click.argument("out")
@click.argument("data", required=False)
@click.option(
    "-o", "--output", metavar="FILE", default="-", help="A .csv, .parquet or .xlsx file to write."
)
@_option("top", "N|P%", "Rank the rows, and keep only the highest: 500, or 10%.")
@_option("reasons", "N", "Add what raises each row most, in words: reason_1 to reason_N.")
@_model
@_with
@_reading
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to spread Parquet files over.")
def predict(out: str, data: str | None, output: str, **settings: Any) -> None:
    """Predict new rows, or forecast from newer history. With no -o, print them as CSV.

    A study with [label] needs no DATA: it predicts every active entity at the latest moment.
    """
    if settings["cluster"] and output == "-":
        raise click.UsageError("A cluster writes to a file. Name it with -o.")
    with tempfile.TemporaryDirectory(prefix="woodduck-") as aside:
        file = Path(aside, "predictions.csv") if output == "-" else Path(output)
        with progress("Predicting"):
            messages = woodduck.predict(out, data, output=file, **_typed(settings))
        tell(*messages)
        if output == "-":
            with file.open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)


@main.command()
@click.argument("out")
@click.argument("data", required=False)
@click.option(
    "--where",
    metavar="SQL",
    help="Picks the rows, such as 'id = 7' or 'prediction > 9'. Default: all.",
)
@_model
@_format
@_with
@_reading
def explain(out: str, data: str | None, form: str, **settings: Any) -> None:
    """Show what each column adds to some rows' predictions, and their path down a single tree."""
    explanation = woodduck.open(out).explanation(data, **_typed(settings))
    tell(*explanation.messages)
    EXPLANATION_FORMATS[form](explanation)


@main.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(COMPARISON_FORMATS), case_sensitive=False),
    default="table",
    help="How to print it.",
)
def compare(a: str, b: str, form: str) -> None:
    """Say whether run B is better than run A, on the rows that both held out.

    Each is an output folder, which means its latest run, or one run's folder.
    """
    compared = woodduck.compare(a, b)
    COMPARISON_FORMATS[form](compared)
    for one in compared.get("targets", {"": compared}).values():
        tell(*one["warnings"])


@main.command()
@click.argument("out")
@click.option("--table", metavar="NAME", required=True, help="The table that holds the new rows.")
@click.option("--dialect", metavar="NAME", help="duckdb (the default) or postgres.")
@_model
def export(out: str, **settings: Any) -> None:
    """Print the features and the model as one SELECT."""
    print(woodduck.export(out, **_typed(settings)), end="")


@main.command()
@click.argument("out")
@click.option("--to", metavar="DIR", required=True, help="Where to write the report.")
@_no_pdf
@click.option(
    "--figures",
    type=click.Choice(["png", "svg"], case_sensitive=False),
    help="Also write each chart as a file.",
)
def render(out: str, to: str, no_pdf: bool | None, figures: str | None) -> None:
    """Draw a run's report again, with no fitting."""
    tell(*woodduck.render(out, to, pdf=not no_pdf, figures=figures))
    click.echo(f"Report: {Path(to, 'report.html')}")
