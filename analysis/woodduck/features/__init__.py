"""The SQL steps that make features: parsed, run, traced and generated."""
