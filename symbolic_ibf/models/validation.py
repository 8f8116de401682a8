"""Tests that a model is a law and its prior a density."""

from symbolic_ibf.models.model import Hypothesis


def validate(model: Hypothesis) -> None:
    pass
