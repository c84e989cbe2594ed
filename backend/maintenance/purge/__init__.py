"""Taking files out of everything that a workspace keeps."""
