"""Where values go, and which code can read their names there. Every planner finds its risks through these."""
