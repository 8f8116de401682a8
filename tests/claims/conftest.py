import json

import pytest

from symbolic_ibf.claims import Judge, read_claims


def toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml_value(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


@pytest.fixture
def claims_file(tmp_path):
    """Write a file with one claim for each mapping."""

    def write(*claims):
        tables = ("[[claim]]\n" + "".join(f"{k} = {toml_value(v)}\n" for k, v in c.items()) for c in claims)
        path = tmp_path / "claims.toml"
        path.write_text("\n".join(tables), encoding="utf-8")
        return path

    return write


@pytest.fixture
def finding(claims_file):
    """The finding on one claim, given by its keys."""
    return lambda **keys: Judge().finding(read_claims(claims_file(keys)).claims[0])
