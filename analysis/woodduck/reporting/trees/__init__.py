"""A decision tree as people read it: in words, as a diagram and as rules."""
