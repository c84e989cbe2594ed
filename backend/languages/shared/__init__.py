"""What several languages need alike."""
