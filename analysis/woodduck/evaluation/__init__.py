"""Scores, and the tables that say where and why a model is right or wrong."""
