"""Running code that the workspace already has: each run is a job, with a folder under `.pando/proc/runs`."""
