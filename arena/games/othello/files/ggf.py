"""Reads and writes files in the Generic Game Format, as the GGS server and NBoard keep them."""

import math
import re
from collections.abc import Iterator
from functools import partial

from arena.rules.game import AnyGame
from arena.rules.record import GameLoader, Record, SavedFile
from arena.rules.values import TIME_LIMIT, Ending
from othello import ggf
from othello.position import Position

_START = re.compile(r"\(;\s*[A-Z]{1,2}\[")
_RESULT = re.compile(r"([-+]?[0-9]{1,3}(?:\.[0-9]*)?)(?::([a-z]))?")
_TAGS = {"PC": "Site", "DT": "Date", "RB": "BlackElo", "RW": "WhiteElo"}


def recognises(file: SavedFile) -> bool:
    return bool(_START.search(file.beginning))


def read(game: AnyGame, text: str, size: int) -> Iterator[GameLoader]:
    """Passes over whatever stands between games, such as the server's count at the start of each line."""
    found = _START.search(text)
    while found:
        following = _START.search(text, found.end())
        yield partial(_record, game, text[found.start() : following.start() if following else None])
        found = following


def write(record: Record) -> str:
    headers = {name: record.tags[tag] for name, tag in _TAGS.items() if tag in record.tags}
    headers |= dict(zip(("PB", "PW"), record.names, strict=True)) | {"RE": "?"}
    if ending := record.ending:
        cause = "" if ending.reason in record.game.endings else ":t" if ending.reason == TIME_LIMIT else ":r"
        headers["RE"] = f"{ending.margin:+.3f}{cause}"
    plain = {name: _without_syntax(value) for name, value in headers.items()}
    return ggf.write_game(record.positions[-1], record.positions[0], plain)


def _record(game: AnyGame, text: str) -> Record:
    named = dict(ggf.properties(text))
    if named.get("GM", "othello").lower() not in ("othello", "reversi"):
        raise ValueError(f"it is a game of {named['GM'][:20]}, not of Othello")
    if "a" in named.get("TY", "").replace("rand", ""):
        raise ValueError("it is a game of anti-Othello, in which the fewest discs win")
    if ";)" not in text or re.search(r"\][BW]\[[^\]\[]*(?:\[|;\))", text):
        raise ValueError("it is cut off, in a move or before its closing ;)")
    positions = ggf.read_game(text, any_size=True).positions
    start, last = positions[0], positions[-1]
    ending, stated = game.ending(last), _RESULT.fullmatch(named.get("RE", "").strip())
    if stated and not ending:
        margin = int(math.copysign(math.ceil(abs(float(stated[1]))), float(stated[1])))  # komi gives fractions
        ending = Ending(margin, TIME_LIMIT if stated[2] == "t" and margin else "resignation")
    names, size = (named.get("PB", ""), named.get("PW", "")), start.rules.size
    origin = "" if start == Position.after(size=size) else start.text()
    tags = {tag: named[name] for name, tag in _TAGS.items() if name in named}
    return Record(game, names, size, last.moves, ending, origin=origin, tags=tags)


def _without_syntax(value: str) -> str:
    """The format has no escapes, so what would end a property or a game is replaced."""
    return "".join(each if each.isprintable() else " " for each in value.translate(str.maketrans("[];", "(),")))
