"""What drives the chosen model: permutation importance, and partial dependence."""
