"""Pando's version. A host serves only clients of its own."""

VERSION = "0.2.0.dev0"
