"""Reads and writes chess games as PGN, through python-chess."""

import io
import re
from collections.abc import Iterator
from functools import partial

import chess.pgn

from arena.rules import pgn_text
from arena.rules.game import USUAL_SIZE, AnyGame
from arena.rules.record import GameLoader, Record
from arena.rules.values import ILLEGAL_LIMIT, TIME_LIMIT, Ending

_RESULTS = {1: "0-1", 0: "1/2-1/2", -1: "1-0"}
_TERMINATIONS = {TIME_LIMIT: "time forfeit", ILLEGAL_LIMIT: "rules infraction", "length_limit": "adjudication"}
"""The words that the PGN standard has for endings that the moves do not show."""


class _Strict(chess.pgn.GameBuilder[chess.pgn.Game]):
    def handle_error(self, error: Exception) -> None:
        raise error


def write(record: Record) -> str:
    written = chess.pgn.Game()
    written.setup(record.origin or chess.STARTING_FEN)
    for tag, value in (*record.tags.items(), *zip(("Black", "White"), record.names, strict=True)):
        printable = "".join(each if each.isprintable() else " " for each in value)
        written.headers[tag] = printable or "?"
    written.add_line(record.moves, comment=record.cause.partition(":")[0])  # the rest may be a program's own words
    if record.ending:
        written.headers["Result"] = _RESULTS[record.ending.margin]
        written.headers["Termination"] = _TERMINATIONS.get(record.ending.reason, "normal")
    return written.accept(chess.pgn.StringExporter())


def read(game: AnyGame, text: str) -> Iterator[GameLoader]:
    return (partial(_main_line, game, *each) for each in pgn_text.split(text))


def _main_line(game: AnyGame, tag_lines: str, move_text: str) -> Record:
    moves = pgn_text.main_line(tag_lines, move_text)
    for word in re.split(r"[\s.!?,]+", moves):  # python-chess would pass over a foreign letter, and move a pawn
        if re.search("[a-h][1-8]", word) and (word[0] in "nrqk" or not chess.SAN_REGEX.match(word.rstrip("+#=-/"))):
            raise ValueError(f"{word[:20]!r} is not a move; the pieces' letters are N, B, R, Q and K")
    tags = "".join(f'[{name} "{value}"]\n' for name, value in pgn_text.tags(tag_lines).items())
    found = chess.pgn.read_game(io.StringIO(f"{tags}\n{moves} "), Visitor=_Strict)
    assert found is not None
    board = found.board()
    if type(board) is not chess.Board or board.chess960:
        raise ValueError("it is a variant of chess")
    origin = "" if board == chess.Board() else board.fen()
    last = game.after(found.mainline_moves(), origin=origin)
    names = tuple(found.headers[tag].removeprefix("?") for tag in ("Black", "White"))
    ending = _stated_ending(found.headers, game.ending(last))
    return Record(game, names, USUAL_SIZE, last.moves, ending, origin=origin, tags=dict(found.headers))


def _stated_ending(headers: chess.pgn.Headers, on_the_board: Ending | None) -> Ending | None:
    margin = next((margin for margin, result in _RESULTS.items() if result == headers["Result"]), None)
    if margin is None:  # people may play on where our referee draws
        return on_the_board if on_the_board and on_the_board.reason in ("mate", "stalemate") else None
    if on_the_board and on_the_board.margin == margin:
        return on_the_board
    stated = headers.get("Termination", "").lower()
    forfeits = (reason for reason in (TIME_LIMIT, ILLEGAL_LIMIT) if margin and _TERMINATIONS[reason] == stated)
    return Ending(margin, next(forfeits, "resignation" if margin else "agreement"))
