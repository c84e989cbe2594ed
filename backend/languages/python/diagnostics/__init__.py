"""Which of ty's findings are errors, and which are only advice."""
