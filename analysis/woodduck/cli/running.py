"""The commands that work from a study or a table."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import woodduck
from woodduck.cli import options
from woodduck.cli.console import progress, tell

if TYPE_CHECKING:
    from woodduck.api.finished_run import Run


@click.command()
@click.argument("name", required=False)
@click.option("--out", metavar="DIR", default="reports", help="Each goes to DIR/NAME.")
@options.flag("no-pdf", "Write only the HTML reports.")
@options.flag("force", "Run even if nothing has changed.")
@options.flag("quiet", "Print nothing but errors.")
def demo(name: str | None, **settings: Any) -> None:
    """Run an example study: bike, titanic or quadratic. With no NAME, run all three."""
    with progress(quiet=settings["quiet"]) as show:
        runs = woodduck.demo(name, progress=show, **options.typed(settings))
    for finished in [] if settings["quiet"] else runs:
        _announce(finished)


@click.command()
@click.argument("data", metavar="DATA|STUDY_DIR")
@options.study
@click.option("--keep-runs", metavar="N", help="Remove all but this many runs, and the latest.")
@options.flag("force", "Run even if nothing has changed.")
@options.flag("quiet", "Print nothing but errors.")
def run(data: str, **settings: Any) -> None:
    """Fit models and write the report.

    DATA is a file, a glob or a .sql file of one SELECT, and needs --target. For a study folder,
    options override its study.toml.
    """
    from woodduck.settings.loading import load_study

    quiet = load_study(data, options.typed(settings)).quiet
    with progress(quiet=quiet) as show:
        finished = woodduck.run(data, progress=show, **options.typed(settings))
    if not quiet:
        _announce(finished)


@click.command()
@click.argument("folder", metavar="STUDY_DIR")
@click.option("--data", metavar="DATA", help="The table to write a study for.")
@click.option("--example", metavar="NAME", help="Copy a demo's study instead.")
@options.study
def init(folder: str, **settings: Any) -> None:
    """Write study.toml and the generated SQL, to edit."""
    with progress(quiet=False):
        woodduck.init(folder, **options.typed(settings))
    click.echo(f"Wrote the study. Edit it, then: woodduck run {folder}")


@click.command()
@click.argument("study", metavar="STUDY_DIR")
@options.study
def check(study: str, **settings: Any) -> None:
    """Read a study's data and run its SQL. No model is kept."""
    with progress(quiet=False):
        checked = woodduck.check(study, **options.typed(settings))
    for finding in checked.findings:
        tell(finding.message)
    click.echo(
        f"The study is sound: {checked.rows:,} labelled rows, {len(checked.features):,} features."
    )
    click.echo(f"Task: {checked.task}. Metric: {checked.metric}. Split: {checked.split}.")
    click.echo(f"Steps: {', '.join(checked.steps)}")
    for name, reason in checked.excluded.items():
        click.echo(f"Excluded {name}: {reason}")


@click.command()
@click.argument("study", metavar="STUDY_DIR")
@click.option("--at", metavar="CRON", required=True, help='When to run, such as "0 6 * * *".')
@click.option("--out", metavar="DIR", help="Where runs go. Default: as for run, from here.")
@options.flag("no-pdf", "Write only the HTML report.")
def schedule(study: str, **settings: Any) -> None:
    """Check a study, and print the crontab line that runs it. Nothing is installed.

    On Windows, the command that adds it to Task Scheduler is printed too.
    """
    with progress(quiet=False):
        line = woodduck.schedule(study, **options.typed(settings))
    click.echo(line)
    if line.schtasks:
        click.echo(line.schtasks)
    for note in line.notes:
        tell(note)


def _announce(finished: "Run") -> None:
    for message in finished.messages:
        tell(message)
    here = Path.cwd()
    report = finished.report
    click.echo(finished.summary["headline"])
    click.echo(f"Report: {os.path.relpath(report) if report.is_relative_to(here) else report}")


COMMANDS = [demo, run, init, check, schedule]
