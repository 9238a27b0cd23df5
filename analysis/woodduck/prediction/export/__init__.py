"""Write a run's features and model as one SELECT that needs nothing but the user's table."""
