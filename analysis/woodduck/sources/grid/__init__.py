"""Find the table in a grid of text cells: its header, and the notes and totals around it."""
