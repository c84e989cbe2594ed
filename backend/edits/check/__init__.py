"""Judging a candidate before it is committed."""
