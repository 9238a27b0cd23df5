"""Fitting, and fitted models as plain arrays and tables. Only `fitting` needs scikit-learn."""
