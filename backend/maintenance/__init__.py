"""Looking after a workspace as a whole: checking it, freeing room, moving and deleting it."""
