"""A study's settings."""
