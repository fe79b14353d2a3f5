"""Estimates the tokens of a text, for budgets and for servers that count none."""

import math

CHARACTERS_PER_TOKEN = 3
"""Code has three to four characters per token, so estimates of tokens err on the high side."""


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)
