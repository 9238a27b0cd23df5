"""Write a run's features and model as one SELECT that needs nothing but the user's table."""

from woodduck.prediction.export.query import export_sql

__all__ = ["export_sql"]
