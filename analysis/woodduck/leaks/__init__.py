"""Find the columns that give the target away, and keep them from the models."""
