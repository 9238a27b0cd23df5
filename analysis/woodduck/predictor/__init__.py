"""Features and model together: one path for validation, the final fit and new rows."""
