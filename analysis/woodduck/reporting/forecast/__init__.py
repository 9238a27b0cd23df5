"""The sections of a forecast's report."""
