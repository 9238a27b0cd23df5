"""What a run is to predict, from which rows."""
