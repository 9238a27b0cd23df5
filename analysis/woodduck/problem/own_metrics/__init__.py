"""A study's own metrics: SQL aggregates that are checked, scored and stored like the others."""
