"""The command line."""

from woodduck.cli import interrupts
from woodduck.cli.commands import main

__all__ = ["interrupts", "main"]
