"""Features from related tables: offer those to steps, and write steps where a study has none."""
