"""A table's rows as series over regular periods."""
