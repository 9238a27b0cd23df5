"""`python -m woodduck`."""

from woodduck.cli import main

main()
