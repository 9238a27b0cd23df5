"""The options that several commands share. Each is a key of study.toml."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _option(name: str, metavar: str, text: str, **settings: Any) -> Decorator:
    return click.option(f"--{name}", metavar=metavar, help=text, **settings)


def flag(name: str, text: str) -> Decorator:
    return click.option(f"--{name}", is_flag=True, default=None, help=text)


def _types(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise click.BadParameter("write it as COL=TYPE, such as zip=text.")
    return dict(pair.rsplit("=", 1) for pair in pairs)


def typed(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out the options that were not typed, so that study.toml keeps its say."""
    return {key: value for key, value in options.items() if value not in (None, (), {})}


reading = _together(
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

study = _together(
    _option("target", "COL", "The column to predict."),
    _option("out", "DIR", "Where runs go. Default: under reports/."),
    _option("task", "TASK", "regression, binary or multiclass."),
    _option("metric", "NAME", "What chooses the model, such as mae or roc_auc."),
    _option("effort", "LEVEL", "quick, standard (the default) or best."),
    _option("time-limit", "SECONDS", "Bounds the time that --effort best takes."),
    _option("split", "KIND", "random, time or group."),
    _option("holdout", "FRACTION", "The share of rows set aside for the score. Default: 0.2."),
    _option("time", "COL", "Split by this column, earlier from later."),
    _option("group", "COL", "Keep the rows of each of its values together."),
    _option("weight", "COL", "Weight rows by this column."),
    _option("exposure", "COL", "Model the target as a rate per unit of this column."),
    _option("horizon", "N", "Forecast this many periods ahead."),
    _option("series", "COL", "A column that names a forecast's series. Repeatable.", multiple=True),
    _option("every", "PERIOD", "Sum rows to each hour, day, week, month, quarter or year."),
    _option("holidays", "CODE", "Give a forecast a holiday calendar, such as US or DE-BY."),
    _option("test", "DATA", "Labelled rows to use as the holdout."),
    _option("predict", "DATA", "Rows to score into predictions.csv."),
    _option("drop", "COL", "Keep a column out of the models. Repeatable.", multiple=True),
    _option("keep", "COL", "Keep an excluded column, or its codes. Repeatable.", multiple=True),
    _option("positive", "LABEL", "The positive class of a binary target."),
    _option("threshold", "P", "Predict the positive class from this probability on."),
    _option("interval", "LEVEL", "What prediction intervals should cover. Default: 0.9."),
    _option("seed", "N", "The seed of every random choice. Default: 0."),
    reading,
    _option("threads", "N", "The processor cores to use."),
    _option("memory", "SIZE", "The memory to stay within, such as 4GB."),
    _option("cluster", "ADDRESS", "A Dask scheduler to spread the fits over."),
    flag("no-pdf", "Write only the HTML report."),
)
