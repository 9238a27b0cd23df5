"""Charts: those with axes are drawn by matplotlib, and the rest as plain shapes and text."""
