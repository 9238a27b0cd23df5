"""Results go to standard output; progress, messages and errors to standard error."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from woodduck.cli import interrupts
from woodduck.errors import MachineError, WoodduckError


class Commands(click.Group):
    """Turns the failures that users can act on into a message and an exit status."""

    def __call__(self, *arguments: Any, **settings: Any) -> None:
        # OpenBLAS starts threads that spin as it loads, and a run limits it to one anyway.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Python would otherwise search all that is loaded for cycles, several times, as it ends.
        atexit.register(gc.freeze)
        interrupts.run_interruptibly(lambda: self.main(*arguments, **settings))

    def main(self, *arguments: Any, **settings: Any) -> Any:
        # On Windows click would expand a glob into many arguments, and the * of a query too.
        settings["windows_expand_args"] = False
        return super().main(*arguments, **settings)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        # A command is short, and most of what it allocates is modules that it keeps.
        gc.set_threshold(200_000, 50)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except BaseException as error:
            if interrupts.was_pressed() or isinstance(error, KeyboardInterrupt):
                tell("Interrupted.")
                ctx.exit(interrupts.INTERRUPTED)
            if isinstance(error, BrokenPipeError) or not isinstance(error, WoodduckError | OSError):
                raise
            tell(f"Error: {error}", *getattr(error, "__notes__", []))
            ctx.exit(getattr(error, "exit_status", MachineError.exit_status))


def tell(*messages: str) -> None:
    for message in messages:
        click.echo(message, err=True)


@contextmanager
def progress(first: str = "Starting", *, quiet: bool = False) -> Iterator[Callable[[str], None]]:
    """On a terminal, show the stage that long work has reached, and for how long it has run."""
    if quiet or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as shown:
        task = shown.add_task(first)
        yield lambda stage: shown.update(task, description=stage, refresh=True)
