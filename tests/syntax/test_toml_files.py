import msgspec
import pytest

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.syntax import read_toml


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    prior: str


class File(msgspec.Struct, forbid_unknown_fields=True):
    entry: list[Entry]


def read(tmp_path, content):
    path = tmp_path / "file.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_toml(path, File)


def test_a_file_from_windows(tmp_path):
    assert read(tmp_path, "\ufeff[[entry]]\r\nprior = '1/σ'\r\n") == File([Entry("1/σ")])


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("prioor = '1'", "entry 1: unknown key 'prioor'; did you mean 'prior'"),
        ("", "entry 1: 'prior' is missing"),
        ("prior = true", "entry 1.prior: expected text in quotes"),
        (r'prior = "$\theta$"', "entry 1.prior: .*single quotes"),
        (r'prior = "$\frac12$"', "entry 1.prior: .*single quotes"),
        (r'prior = "$\nu$"', "entry 1.prior: .*single quotes"),
        (r'prior = "$\sigma$"', "line 2.*single quotes"),
        ("entry = 1", "belongs above the first"),
        ("```", "backticks"),
        ("prior = “1”", "curly quotes"),
        ("prior = 1/sigma", "between quotes"),
        ("prior\u00a0= '1'", "no-break space"),
        pytest.param("prior = " + "[" * 5000, "nested too deeply", id="nested"),
    ],
)
def test_errors_name_the_file_the_key_and_the_cause(tmp_path, line, says):
    with pytest.raises(InputError, match=f"file.toml: .*{says}"):
        read(tmp_path, f"[[entry]]\n{line}\n")


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match="UTF-8"):
        read(tmp_path, "[[entry]]".encode("utf-16"))
