"""The derivation of intrinsic priors."""
