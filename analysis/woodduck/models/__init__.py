"""Fitting, and fitted models as plain arrays and tables. Only `fitting` loads the libraries."""
