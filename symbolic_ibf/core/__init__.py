"""What every layer shares: special functions, signs, regions, steps, errors and time limits."""
