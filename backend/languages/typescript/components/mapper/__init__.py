"""The compiler's content mapper, and the makers' libraries that it runs."""
