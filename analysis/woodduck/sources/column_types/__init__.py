"""Type the columns: count how values are spelt, detect their kind, infer a rule, and convert."""
