"""Evaluation to any number of digits, with mpmath."""
