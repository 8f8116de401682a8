"""Run one of the project's commands in its own environment, which is made in .venv on first use.

python3 scripts/run.py ibf derive paper-example-2 -o report.html
python3 scripts/run.py pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = Path(os.environ.get("IBF_VENV", ROOT / ".venv")).resolve()
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = {
    "ibf": "",
    "python": "[benchmark]",
    "pytest": "[test]",
    "ruff": "[lint]",
    "mypy": "[lint]",
    "lint-imports": "[lint]",
}


def install(extra: str) -> None:
    """Install the project, unless that was done since it last moved or its requirements changed."""
    stamp = HOME / f"installed{extra}"
    wanted = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing symbolic_ibf{extra} into {HOME} ...", file=sys.stderr, flush=True)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    pip = [PROGRAMS / "python", "-m", "pip", "--disable-pip-version-check"]
    if subprocess.run([*pip, "install", "--quiet", "--editable", f".{extra}"], cwd=ROOT).returncode:
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_bytes(wanted)


def main(words: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("symbolic_ibf needs Python 3.11 or later.")
    if not words or words[0] not in EXTRAS:
        sys.exit(f"{__doc__}\nThe commands are {', '.join(EXTRAS)}.")
    install(EXTRAS[words[0]])
    command = [str(PROGRAMS / words[0]), *words[1:]]
    if os.name != "nt":
        os.execv(command[0], command)  # so that signals reach the command itself
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
