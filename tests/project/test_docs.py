"""The examples in the README and the manual are run, a page at a time, in an empty folder."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w+) *(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def has_examples(page):
    return any(kind in ("python", "console") for kind, _, _ in FENCE.findall(page.read_text("utf-8")))


def run_python(code, namespace, page):
    if ">>>" not in code:
        exec(compile(code, page.name, "exec"), namespace)
        return
    test = doctest.DocTestParser().get_doctest(code, namespace, page.name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test, clear_globs=False).failed
    namespace.update(test.globs)


def run_console(session, ibf):
    for example in re.split(r"^\$ ", session.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = example.splitlines()
        program, *words = shlex.split(command, comments=True)
        assert program == "ibf", f"only ibf is run here, so put this in an sh block: {command}"
        if any(word.endswith(".pdf") for word in words) and not shutil.which("latexmk"):
            continue
        done = ibf(*words)
        status = re.search(r"# exit (\d+)", command)
        assert done.exit_code == (int(status[1]) if status else 0), f"{command}\n{done.stderr}"
        output = " ".join((done.stdout + done.stderr).split())
        for line in shown:
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
            assert re.search(pattern, output), f"{command}\ndoes not print\n{line}\nbut\n{done.stdout}"


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, ibf, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for kind, file, content in FENCE.findall(page.read_text("utf-8")):
        if file:
            Path(file).write_text(content, "utf-8")
        elif kind == "python":
            run_python(content, namespace, page)
        elif kind == "console":
            run_console(content, ibf)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(
        r"\$\$.*?\$\$|\$[^$\n]*\$|`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")), flags=re.DOTALL
    )
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_gallery_has_every_bundled_problem():
    gallery = (ROOT / "docs" / "gallery.md").read_text("utf-8")
    assert [path.stem for path in (ROOT / "derivations").glob("*.toml") if path.stem not in gallery] == []
