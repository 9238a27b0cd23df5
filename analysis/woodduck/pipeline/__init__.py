"""A run, from the settings to a published folder. `run.py` reads top to bottom."""
