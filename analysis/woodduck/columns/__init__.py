"""A table's columns as arrays, and what quick statistics say of each."""
