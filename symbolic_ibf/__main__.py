"""`python -m symbolic_ibf` is `ibf`."""

from symbolic_ibf.cli import main

main()
