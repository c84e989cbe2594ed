"""The native compiler: fetching it, running it, and showing it a program."""
