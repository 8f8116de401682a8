from functools import cache

import pytest

from symbolic_ibf.intrinsic import Deriver
from symbolic_ibf.models import Model, Problem, load


@pytest.fixture(scope="session")
def bundled():
    """Unchecked derivers of the bundled problems, for tests that bring their own reference values."""
    return cache(lambda name: Deriver(load(name), check=False))


@pytest.fixture(scope="session")
def pair():
    """Builds a problem from models given as (family, prior, where), of which the last two may be left out."""

    def model(stated):
        if isinstance(stated, Model):
            return stated
        family, prior, where = (*((stated,) if isinstance(stated, str) else stated), None, None)[:3]
        return Model(family, prior=prior, where=where)

    return lambda first, second, **keys: Problem(model(first), model(second), **keys)
