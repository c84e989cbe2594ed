"""What one source says by itself."""
