"""The user's API keys, which are never stored or shown."""

import os

from evolve.errors import UserError

KEY_VARIABLE = "OPENAI_API_KEY"
SHORTEST_SECRET = 8
"""A shorter value is a placeholder, and could be any word."""

_variables_read = {KEY_VARIABLE}


def read_key(variable: str) -> str:
    """Returns the key in an environment variable, or an empty string. From now on `redact` removes it from texts."""
    _variables_read.add(variable)
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{variable} holds characters that no key has; copy it again")
    return key


def redact(text: str) -> str:
    """Returns the text without any API key that is in use."""
    for variable in tuple(_variables_read):
        key = os.environ.get(variable, "").strip()
        if len(key) >= SHORTEST_SECRET:
            text = text.replace(key, "[key]")
    return text
