"""Run the benchmarks, each beside its peers, and print their tables as Markdown."""

import argparse

import compare
import criteria
import integrals

import derivations

PARTS = {
    "derive": derivations.cold_derivations,
    "numeric": derivations.numeric_limits,
    "formats": derivations.formats,
    "criteria": criteria.main,
    "compare": compare.main,
    "integrals": integrals.main,  # last, since a child's peak memory starts from the runner's
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    for name in parser.parse_args().only:
        print(f"\n## {name}\n", flush=True)
        PARTS[name]()
