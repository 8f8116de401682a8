"""Evaluation of many points at once, in logarithms and double precision, with NumPy."""
