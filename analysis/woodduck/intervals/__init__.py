"""Conformal prediction intervals, which widen where larger errors are expected."""
