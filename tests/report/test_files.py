from pathlib import Path

import pytest

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.report.files import write_files


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    source, link = tmp_path / "data.txt", tmp_path / "report.txt"
    source.write_text("1.5")
    link.symlink_to(source)
    with pytest.raises(InputError, match="is an input"):
        write_files({link: b"report"}, [source])
    assert source.read_text() == "1.5"


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    target = tmp_path / "report.md"
    target.write_text("old")

    def interrupted(path, content):
        path.write_text("ne")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_files({target: b"new"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"report.md": "old"}


def test_a_failed_write_names_the_file_and_writes_none_of_the_others(tmp_path):
    with pytest.raises(InputError, match=r"report\.md: cannot be written"):
        write_files({tmp_path / "figure.svg": b"", tmp_path / "missing" / "report.md": b""})
    assert list(tmp_path.iterdir()) == []
