"""Write docs/gallery.md and derivations/rendered/ afresh. The PDF needs TeX.

python3 scripts/run.py python scripts/regenerate.py
"""

from pathlib import Path

import symbolic_ibf as ibf
from symbolic_ibf.models import bundled_files
from symbolic_ibf.report.document import Report, render

ROOT = Path(__file__).resolve().parent.parent
RENDERED = {"paper-example-2": ".pdf", "paper-example-3": ".md"}


def main() -> None:
    folder = ROOT / "derivations" / "rendered"
    folder.mkdir(exist_ok=True)
    entries = {}
    for name in sorted(bundled_files(), key=lambda name: (not name.startswith("paper"), name)):
        print(name, flush=True)
        derivation = ibf.derive(name)
        entries[name] = derivation.report().values
        if name in RENDERED:
            derivation.save(folder / f"{name}{RENDERED[name]}")
    gallery = render(Report("gallery.j2", "Gallery", {"entries": entries}), "markdown", brief=True)
    (ROOT / "docs" / "gallery.md").write_text(gallery.text, encoding="utf-8")


if __name__ == "__main__":
    main()
