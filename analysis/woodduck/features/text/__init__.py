"""Texts, scored by all their words. A feature that is a list of text is read this way."""
