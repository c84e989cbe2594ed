"""What package managers keep on disk: Python environments and npm packages. It needs no parser or checker."""
