"""Where a program's modules are, and the ty that reads them."""
