"""The public functions and their results, which the package exports."""
