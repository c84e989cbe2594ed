"""One planner for each kind of edit. Each turns a request into rewrites of a candidate."""
