"""Find combinations of two columns that explain what a quick model gets wrong."""
