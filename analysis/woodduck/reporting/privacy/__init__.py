"""Keep people out of the report: which columns are masked, and what is shown in their place."""
