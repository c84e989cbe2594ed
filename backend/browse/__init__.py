"""Queries and paging."""
