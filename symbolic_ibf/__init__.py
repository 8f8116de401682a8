"""Intrinsic priors and intrinsic Bayes factors, derived and checked."""
