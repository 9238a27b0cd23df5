"""The report of a run with several targets."""
