"""Turn a table and a target column into a model report."""
