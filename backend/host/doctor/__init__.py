"""What `pando doctor` looks at, one module for each subject."""
