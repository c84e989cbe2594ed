"""The person's own folder: noticing its changes, taking them in, and writing it safely."""
