"""Write a run's features and model as one SELECT that needs nothing but the user's table."""

from woodduck.exporting.query import export_sql

__all__ = ["export_sql"]
