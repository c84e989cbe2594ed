"""Following TypeScript and JavaScript into components, scripts and ignored files, which are read as text."""
