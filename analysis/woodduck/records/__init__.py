"""Write what fitting found to the warehouse."""
