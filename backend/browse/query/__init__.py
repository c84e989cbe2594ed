"""The `browse-code` queries: reading a request, filtering, selecting and paging."""
