"""The command line: it parses and prints. Each command calls the Python verb of its name."""

from woodduck.cli import interrupts, reading_runs, running
from woodduck.cli.console import Commands

__all__ = ["interrupts", "main"]

main = Commands(
    "woodduck",
    commands=[*running.COMMANDS, *reading_runs.COMMANDS],
    help="Turn a table and a target column into a model report that you can trust and e-mail.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
