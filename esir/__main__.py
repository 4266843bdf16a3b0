"""`python -m esir`."""

from esir.cli import main

main()
