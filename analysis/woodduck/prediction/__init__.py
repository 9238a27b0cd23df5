"""Predict, explain and export with a stored run. Nothing here learns."""
