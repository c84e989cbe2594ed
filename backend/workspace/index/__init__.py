"""What is worked out from the stored files: syntax trees, symbols and trigrams."""
