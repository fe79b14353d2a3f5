"""Reads and writes Othello in PGN: tags such as `[Black "name"]`, and then numbered moves."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from arena.rules.game import USUAL_SIZE, AnyGame
from arena.rules.record import GameLoader, Record, SavedFile
from arena.rules.values import BLACK, FORFEITS, Ending
from othello.move_strings import read_moves
from othello.position import Position

_TAG = re.compile(r'\[[ \t]*(\w{1,40})[ \t]+"((?:[^\n\\]|\\.){0,1000}?)"[ \t]*\]')
_TAG_LINE = r'[ \t]*\[[ \t]*\w+[ \t]+"'
_TAG_LINES = re.compile(rf"^(?:{_TAG_LINE}.*\n?)+", re.MULTILINE)
_COMMENT = re.compile(r"\{[^{}]*\}|;.*|^%.*|\$[0-9]+", re.MULTILINE)
_RESULT = re.compile(r"(?<!\S)(?:([0-9]{1,3})-([0-9]{1,3})|1/2-1/2|\*)(?!\S)")
_TERMINATIONS = dict(zip(FORFEITS, ("time forfeit", "rules infraction"), strict=True))
_REWRITTEN = ("Black", "White", "Variant", "SetUp", "FEN")


def recognises(file: SavedFile) -> bool:
    return file.suffix == ".pgn" or bool(_TAG_LINES.search(file.beginning))


def is_othello(beginning: str) -> bool:
    """Tells Othello's PGN from that of chess. No three moves open both games, and chess has no first move f5 or e6."""
    tag_lines, move_text = next(_split(beginning), ("", ""))
    tags = _tags(tag_lines)
    if re.search("othello|reversi", tags.get("Variant", "") + tags.get("Game", ""), re.IGNORECASE):
        return True
    if _stated_margin(tags.get("Result", "")) is not None and tags["Result"] != "1/2-1/2":
        return True
    words = re.findall(r"[a-z]+[0-9]", _main_line(move_text).lower())[:3]
    if "FEN" in tags:
        return "k" not in tags["FEN"]
    try:
        return words[:1] in (["f5"], ["e6"]) or len(read_moves(" ".join(words), USUAL_SIZE).moves) == 3
    except ValueError:
        return False


def read(game: AnyGame, text: str, size: int) -> Iterator[GameLoader]:
    return (partial(_record, game, tag_lines, move_text, size) for tag_lines, move_text in _split(text))


def write(record: Record) -> str:
    squares, ending = record.size**2, record.ending
    tags = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", "Black": "", "White": "", "Result": "*"}
    tags |= record.tags
    tags |= {"Black": record.names[0] or "?", "White": record.names[1] or "?", "Variant": "Othello"}
    if ending:  # the empty squares go to the winner
        tags["Result"] = f"{(squares + ending.margin) // 2}-{(squares - ending.margin) // 2}"
    if ending and ending.forfeit:
        tags["Termination"] = _TERMINATIONS[ending.reason]
    if record.origin or record.size != USUAL_SIZE:
        tags |= {"SetUp": "1", "FEN": _to_fen(record.game.drawing(record.positions[0]).rows, record.positions[0])}
    turns = [] if record.game.turn(record.positions[0]) == BLACK else ["..."]
    for ply, name in enumerate(record.move_names, 1):
        turns += [name] if record.passed(ply) is None else [name, "pass"]
    numbered = [f"{at // 2 + 1}. {' '.join(turns[at : at + 2])}" for at in range(0, len(turns), 2)]
    lines = [f'[{name} "{_escaped(value)}"]' for name, value in tags.items()]
    return "\n".join([*lines, "", *textwrap.wrap(" ".join([*numbered, tags["Result"]]), 79, break_on_hyphens=False)])


def _split(text: str) -> Iterator[tuple[str, str]]:
    """Yields each game's tags and its moves. Text before the first tags is a title, unless there are no tags at all."""
    tag_lines, start = "", 0
    for found in _TAG_LINES.finditer(text):
        between = text[start : found.start()]
        is_new = bool(between.strip()) or found[0].split(maxsplit=1)[0] in tag_lines.split()
        if tag_lines and is_new:
            yield tag_lines, between
        tag_lines, start = found[0] if is_new else tag_lines + found[0], found.end()
    if tag_lines:
        yield tag_lines, text[start:]
    else:
        yield from (("", each) for each in re.split(r"\n\s*\n(?=1\.)", text) if each.strip())


def _tags(tag_lines: str) -> dict[str, str]:
    return {name: re.sub(r'\\([\\"])', r"\1", value) for name, value in _TAG.findall(tag_lines)}


def _main_line(move_text: str) -> str:
    """Returns the text without its comments and variations."""
    depth, kept = 0, []
    for part in re.split(r"([()])", _COMMENT.sub(" ", move_text)):
        depth += (part == "(") - (part == ")" and depth > 0)
        if not depth and part != ")":
            kept.append(part)
    return " ".join(kept)


def _record(game: AnyGame, tag_lines: str, move_text: str, size: int) -> Record:
    tags = _tags(tag_lines)
    headers = {colour.lower(): tags.get(colour, "").removeprefix("?") for colour in ("Black", "White")}
    headers |= {"size": str(size), "position": _from_fen(tags["FEN"]) if "FEN" in tags else ""}
    moves = _main_line(_TAG.sub(" ", tag_lines) + move_text).replace("@@@@", "pass").replace("P@", "")
    record = Record.from_text(game, headers, _RESULT.sub(" ", moves))
    margin, ending = _stated_margin(tags.get("Result", "")), record.ending
    if margin is not None and not ending:
        stated = (reason for reason, words in _TERMINATIONS.items() if margin and words == tags.get("Termination"))
        ending = Ending(margin, next(stated, "resignation"))
    return replace(record, ending=ending, tags={name: value for name, value in tags.items() if name not in _REWRITTEN})


def _stated_margin(result: str) -> int | None:
    """Returns Black's lead by a result such as `34-30`. Programs disagree on whose win `1-0` is, so that gives none."""
    found = _RESULT.fullmatch(result)
    if not found or result in ("*", "1-0", "0-1", "0-0"):
        return None
    return int(found[1] or 0) - int(found[2] or 0)


def _from_fen(fen: str) -> str:
    """Reads a position as Edax writes it: the rows from last to first, with `p` for Black and `P` for White."""
    rows, _, rest = fen.strip().partition(" ")
    rows = re.sub("[0-9]{1,2}", lambda empties: "-" * int(empties[0]), rows).translate(str.maketrans("pP", "XO"))
    return f"{''.join(reversed(rows.split('/')))} {'O' if rest.startswith('w') else 'X'}"


def _to_fen(rows: Sequence[str], position: Position) -> str:
    squares = "/".join(reversed(rows)).translate(str.maketrans("XO", "pP"))
    return f"{re.sub('-+', lambda empties: str(len(empties[0])), squares)} {'bw'[position.player.value]} - - 0 1"


def _escaped(value: str) -> str:
    return "".join(each if each.isprintable() else " " for each in re.sub(r'([\\"])', r"\\\1", value[:255]))
