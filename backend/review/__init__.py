"""From the head to a review, and from a review to its approval."""
