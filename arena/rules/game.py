"""The interface of a game. The referee, matches, ratings, tasks, the report and the viewer know a game only by it."""

import hashlib
import random
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from arena.rules.contestants import Contestant, Entrant
from arena.rules.record import HEADER, GameLoader, Record, SavedFile
from arena.rules.values import BLACK, Assessment, Drawing, Ending, Moves, ReviewedMove, Square
from evolve.sandbox import Profile

USUAL_SIZE = 8
"""The size that stands for a game's usual board, whatever its shape."""


class HasMoves(Protocol):
    @property
    def moves(self) -> Moves:
        """The moves that led to the position."""


P = TypeVar("P", bound=HasMoves)
M = TypeVar("M")
Ai = Callable[[Any, Any, tuple[int, int]], Any]


class BoardGame(ABC, Generic[P, M]):
    """A game for two sides. `P` is a position, which is never changed, and `M` is a move.

    Register a subclass under the entry-point group `arena.games`, by its `name`. Only the rules must be written, since
    all else has a default. A method that is given bad input raises `ValueError`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    endings: ClassVar[Mapping[str, str]]
    """A sentence for each reason that `ending` can give."""
    sizes = range(USUAL_SIZE, USUAL_SIZE + 1)
    draw_credit = 0.5
    """How much of a win a draw counts towards a stage of the cascade."""
    draw_probability = 0.03
    """How often equal players draw, for TrueSkill."""

    # The rules

    @abstractmethod
    def start(self, size: int) -> P: ...

    @abstractmethod
    def turn(self, position: P) -> int:
        """Returns the side to move: 0 for Black and 1 for White."""

    @abstractmethod
    def legal_moves(self, position: P) -> Sequence[M]: ...

    @abstractmethod
    def play(self, position: P, move: M) -> P:
        """Returns the position after a move and any forced pass, or raises `ValueError` if the move is illegal."""

    @abstractmethod
    def ending(self, position: P) -> Ending | None:
        """Returns how the game has ended, if it has. Until then, there is a legal move."""

    @abstractmethod
    def drawing(self, position: P) -> Drawing: ...

    @property
    @abstractmethod
    def baselines(self) -> Mapping[str, Ai]:
        """The game's own `ai()` functions, weakest first. They are trusted, and are the cascade's first stages."""

    def after(self, moves: Iterable[M], size: int = USUAL_SIZE, origin: str = "") -> P:
        """Returns the position after some moves from the start, or from a position that `set_up` reads."""
        position = self.set_up(origin) if origin else self.start(size)
        for move in moves:
            position = self.play(position, move)
        return position

    def forfeit(self, position: P, size: int, reason: str, detail: str) -> Ending:
        """Returns the ending in which the side to move forfeits."""
        return Ending(self.largest_margin(size) * (-1 if self.turn(position) == BLACK else 1), reason, detail)

    def largest_margin(self, size: int) -> int:
        return 1

    def perft(self, depth: int, size: int, set_up: str | None = None) -> int:
        """Counts the sequences of `depth` moves from the start, or from a position in the game's own notation."""

        def below(position: P, depth: int) -> int:
            moves = () if self.ending(position) else self.legal_moves(position)
            return sum(below(self.play(position, move), depth - 1) for move in moves) if depth else 1

        return below(self.after((), size, set_up or ""), depth)

    # Notation

    suffix = ".txt"
    """That of the files in which the viewer saves a game."""
    formats: ClassVar[Mapping[str, Callable[[Record], str]]] = MappingProxyType({})
    """Writes a game in each of the formats of `arena convert`, besides `moves`."""

    def format_moves(self, moves: Iterable[M]) -> str:
        """Returns the moves as they are stored, and as `read_moves` reads them."""
        return " ".join(map(str, moves))

    def read_moves(self, text: str, size: int, origin: str = "") -> P:
        """Returns the position after a list of moves, as stored or as typed."""
        position = self.after((), size, origin)
        for word in text.replace(",", " ").split():
            position = self.play(position, self.move_named(word, position))
        return position

    def move_named(self, word: str, position: P) -> M:
        legal = {} if self.ending(position) else {str(move): move for move in self.legal_moves(position)}
        if word not in legal:
            raise ValueError(f"{reprlib.repr(word)} is not a legal move after {len(position.moves)} moves")
        return legal[word]

    def move_name(self, position: P, move: M) -> str:
        """Returns a move as players write it."""
        return self.format_moves([move])

    def move_number(self, start: P, ply: int) -> int:
        """Returns the number that players give to the last of so many moves from `start`."""
        return ply

    def set_up(self, text: str) -> P:
        raise ValueError(f"{self.title} has no notation for positions")

    def position_text(self, position: P) -> str:
        """Returns a position as `set_up` reads it."""
        raise ValueError(f"{self.title} has no notation for positions")

    def recognises(self, file: SavedFile) -> bool:
        """Returns whether a file holds this game, though it has no line such as `# game: othello`."""
        return file.suffix == self.suffix != BoardGame.suffix

    def read_games(self, file: SavedFile, size: int) -> Iterable[GameLoader]:
        """Finds the games in a file, by default of the kind that the viewer saves."""
        lines = file.read_text().splitlines()
        headers = {found[1].lower(): found[2].strip() for line in lines if (found := HEADER.match(line))}
        moves = " ".join(line.partition("#")[0] for line in lines)
        return [partial(Record.from_text, self, {"size": str(size)} | headers, moves)]

    # Openings

    balanced_openings: Path | None = None
    """The output of `python -m arena.play.balance NAME`, if the game has `is_level`."""

    def is_level(self, position: P) -> bool:
        raise ValueError(f"{self.title} cannot tell whether a position is level")

    def fingerprint(self, position: P) -> bytes:
        """Returns a hash that equivalent positions share."""
        return hashlib.sha256("".join(self.drawing(position).rows).encode()).digest()

    def random_position(self, rng: random.Random, plies: int, size: int) -> P:
        """Returns the position after `plies` random moves, or where the game ended before that."""
        position = self.start(size)
        while len(position.moves) < plies and not self.ending(position):
            position = self.play(position, rng.choice(self.legal_moves(position)))
        return position

    # Programs, which are `ai(board, player, clock)`

    present: Mapping[str, Any] = MappingProxyType({})
    """The names that a program may use without an import."""
    phases: Mapping[str, int] = MappingProxyType({})
    """The name of each phase of a game and the ply at which it begins, for telling a model where its time goes."""

    def arguments(self, position: P) -> tuple[Any, Any]:
        """Returns the `board` and the `player` for a program."""
        return position, self.turn(position)

    def pack_position(self, position: P) -> bytes:
        return self.format_moves(position.moves).encode()

    def unpack_arguments(self, packed: bytes) -> tuple[Any, Any]:
        """Returns `arguments` for a packed position. It runs in the sandbox."""
        return self.arguments(self.read_moves(packed.decode(), USUAL_SIZE))

    def pack_answer(self, answer: Any, board: Any) -> bytes:
        """Returns what a program has returned, for the judge. It runs in the sandbox."""
        return str(answer)[:100].encode(errors="replace")

    def unpack_answer(self, packed: bytes, position: P) -> M:
        """Returns the move in an answer, which can be any bytes. The referee checks that it is legal."""
        return self.move_named(packed.decode(errors="replace"), position)

    def warm_up_plies(self, size: int) -> Sequence[int]:
        """Returns the lengths of the random games after which a program is called before its first game."""
        return (2, 6, 10, 14)

    def profile(self, source: str, scaffolding: bool) -> Profile:
        """Returns the sandbox of a program. This class's module must be among those that it loads."""
        module = type(self).__module__
        return Profile("arena.runner.program:serve", preloaded=(module,), packages=(module.partition(".")[0],))

    def needs_scaffolding(self, source: str, task_name: str | None) -> bool:
        """Returns whether a program, from a file or from a run of some task, gets `Entrant.scaffolding`."""
        return False

    # Players besides the baselines and programs

    other_players = ""
    """How they are named, for a command's help."""

    def other_player(self, text: str, size: int) -> Entrant | None:
        return None

    def contestant(self, entrant: Entrant) -> Contestant:
        """Returns the contestant for a yardstick that `other_player` has given."""
        raise ValueError(f"{self.title} has no player {entrant.name}")

    def is_yardstick(self, name: str) -> bool:
        """Goes by the name, since a stored game records nothing else."""
        return name.partition("#")[0] in self.baselines

    def opponents(self, size: int) -> Mapping[str, str]:
        """Returns the players that the viewer offers, strongest first, each with a few words on it."""
        return dict.fromkeys(reversed(list(self.baselines)), "")

    @property
    def ladder(self) -> Sequence[str]:
        """The yardsticks by which a study rates programs, weakest first. Each must win some games against the next."""
        return list(self.baselines)

    # The viewer

    chequered = False
    counts_rows_upwards = False
    turns_to_the_player = False
    """Whether the board is shown upside down to somebody who plays Black."""
    can_set_up_discs = False
    """Whether `set_up` reads the rows of a drawing followed by X or O to move, as the viewer's editor writes them."""

    def clicks(self, position: P, move: M) -> Sequence[Square]:
        """Returns the squares that are clicked to make a move. Moves that share them are offered as a choice."""
        return self.drawing(self.play(position, move)).last

    def piece_svg(self, symbol: str) -> str:
        """Returns the picture of a piece in a `Drawing`."""
        raise ValueError(f"{self.title} has no piece {symbol}")

    def emblem(self, side: int) -> str:
        """Returns the piece that stands for a side."""
        return "XO"[side]

    # Analysis

    can_assess = False
    unit = "points"
    """What a lead is counted in."""
    mistake_sizes: Mapping[str, float] = MappingProxyType({})
    """The least loss for which a review calls a move a `mistake`, and a `blunder`."""

    def assess(self, position: P, seconds: float) -> Assessment:
        """Gives the hint and the evaluation, if `can_assess` is true. With no time, it makes a shallow search."""
        raise ValueError(f"{self.title} has no analysis")

    def can_review(self, size: int) -> bool:
        return False

    def review_move(self, position: P, move: M) -> ReviewedMove:
        """Compares a legal move with the best one, in about a tenth of a second."""
        raise ValueError(f"{self.title} has no review")

    def large_lead(self, size: int) -> float:
        """Returns the lead that fills most of the evaluation bar."""
        return 1


AnyGame = BoardGame[Any, Any]
