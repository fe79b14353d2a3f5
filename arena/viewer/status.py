"""What the window says of the game, or of the last action."""

from typing import NamedTuple


class Status(NamedTuple):
    headline: str
    detail: str = ""
    bad: bool = False
