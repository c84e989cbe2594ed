"""Pando's version. A host serves only clients of its own."""

VERSION = "0.1.0"
