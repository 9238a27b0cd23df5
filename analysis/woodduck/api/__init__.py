"""The verbs. The command line is a thin layer over them."""
