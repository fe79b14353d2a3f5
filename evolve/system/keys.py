"""The user's API key, which is never stored or shown."""

import os

KEY_VARIABLE = "OPENAI_API_KEY"
SHORTEST_SECRET = 8
"""A shorter value is a placeholder, and could be any word."""


def redact(text: str) -> str:
    """Returns the text without the API key."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return text.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else text
