"""Bytes as one word: URL-safe base64 without padding."""

import base64


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(word: str) -> bytes:
    """Raises ValueError. It passes over stray characters, so encode the result again to be sure of a word."""
    return base64.urlsafe_b64decode(word + "===")
