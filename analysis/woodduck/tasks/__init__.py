"""What is predicted, and what it is judged by."""
