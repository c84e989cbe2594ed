"""`python -m pando.app`, the same as the `pando` script."""

from pando.app.cli import main

main()
