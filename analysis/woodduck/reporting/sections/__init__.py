"""The sections of the report. Each is a function from a run to a list of blocks."""
