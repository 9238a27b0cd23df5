"""Related tables: how they join the rows, and what of them each row may see at its moment."""
