"""Reads and writes Othello in PGN: tags such as `[Black "name"]`, and then numbered moves."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from arena.rules import pgn_text
from arena.rules.game import USUAL_SIZE, AnyGame
from arena.rules.record import GameLoader, Record, SavedFile
from arena.rules.values import BLACK, FORFEITS, Ending
from othello.move_strings import read_moves
from othello.position import Position

_RESULT = re.compile(r"(?<!\S)(?:([0-9]{1,3})-([0-9]{1,3})|1/2-1/2|\*)(?!\S)")
_TERMINATIONS = dict(zip(FORFEITS, ("time forfeit", "rules infraction"), strict=True))
_REWRITTEN = ("Black", "White", "Variant", "SetUp", "FEN")


def recognises(file: SavedFile) -> bool:
    return file.suffix == ".pgn" or pgn_text.has_tags(file.beginning)


def is_othello(beginning: str) -> bool:
    """Tells Othello's PGN from that of chess. Only c4 c5 and d3 c5 open both games, and no third move fits both."""
    tag_lines, move_text = next(pgn_text.split(beginning), ("", ""))
    tags = pgn_text.tags(tag_lines)
    if re.search("othello|reversi", tags.get("Variant", "") + tags.get("Game", ""), re.IGNORECASE):
        return True
    if _stated_margin(tags.get("Result", "")) is not None and tags["Result"] != "1/2-1/2":
        return True
    words = re.findall(r"[a-z]+[0-9]", pgn_text.main_line(tag_lines, move_text, strict=False).lower())[:3]
    if "FEN" in tags:
        return "k" not in tags["FEN"]
    try:
        return (
            words[:1] in (["f5"], ["e6"])
            or words[1:2] in (["c3"], ["e3"])
            or len(read_moves(" ".join(words), USUAL_SIZE).moves) == 3
        )
    except ValueError:
        return False


def read(game: AnyGame, text: str, size: int) -> Iterator[GameLoader]:
    return (partial(_record, game, tag_lines, move_text, size) for tag_lines, move_text in pgn_text.split(text))


def write(record: Record) -> str:
    squares, ending = record.size**2, record.ending
    tags = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", "Black": "", "White": "", "Result": "*"}
    tags |= record.tags
    tags |= {"Black": record.names[0] or "?", "White": record.names[1] or "?", "Variant": "Othello"}
    if ending:  # the empty squares go to the winner
        winners = min((squares + abs(ending.margin) + 1) // 2, squares) if ending.margin else squares // 2
        losers = squares - winners if ending.margin else winners
        tags["Result"] = f"{winners}-{losers}" if ending.margin > 0 else f"{losers}-{winners}"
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


def _record(game: AnyGame, tag_lines: str, move_text: str, size: int) -> Record:
    tags = pgn_text.tags(tag_lines)
    headers = {colour.lower(): tags.get(colour, "").removeprefix("?") for colour in ("Black", "White")}
    headers |= {"size": str(size), "position": _from_fen(tags["FEN"]) if "FEN" in tags else ""}
    moves = pgn_text.main_line(tag_lines, move_text).replace("@@@@", "pass").replace("P@", "")
    record = Record.from_text(game, headers, _RESULT.sub(" ", moves))
    margin, ending = _stated_margin(tags.get("Result") or moves.rpartition(" ")[2]), record.ending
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
