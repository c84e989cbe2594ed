"""One module for each part of a query's `scope` and `where`."""
