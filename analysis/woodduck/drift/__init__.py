"""How new rows differ from those that a model learned from."""
