"""The Pano screen."""
