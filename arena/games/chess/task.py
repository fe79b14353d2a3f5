"""The task `chess`. It is listed without python-chess too, so all that needs that is imported only when used."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any, ClassVar

from pydantic import Field

from arena.play.referee import LONGEST_CLOCK_MS
from arena.play.registry import load_game
from arena.play.series import Tally
from arena.precompile import compile_once
from arena.rules.contestants import Entrant
from arena.tasks.challenge import ChallengeTask, ChallengeTaskSettings
from engines.uci import STOCKFISH
from evolve.api import Check, Fault, Form, Grammar, Picture, Run, UserError
from evolve.sandbox import Profile


def _words(weights: Mapping[str, float]) -> list[Form]:
    return [Form(word, word, weight) for word, weight in weights.items()]


_CONDITIONS = ("passed", "isolated", "open", "guarded", "threatened", "blocked", "sheltering")

# Things to count, and ways to tell them apart. Which matter, and by how much, is for evolution and learning to find.
VOCABULARY = Grammar({
    "term": [Form('"<pieces>",', "{0}", 1), Form('"<pieces> by <property>",', "{0} by {1}", 2)],
    "pieces": [Form("<kind>", "{0}", 5), Form("<condition> <kind>", "{0} {1}")],
    "kind": _words({"pawns": 1.5, "knights": 1, "bishops": 1, "rooks": 1, "queens": 1, "kings": 0.6}),
    "condition": _words(dict.fromkeys(_CONDITIONS, 1)),
    "property": _words({
        "square": 2, "moves": 2, "rank": 1, "file": 0.5, "number": 0.5, "threats": 0.5, "attacks near their king": 0.5,
        "distance to their king": 1, "distance to own king": 0.5,
    }),
})  # fmt: skip

_OWN_STAGES = ("search:2", "search:3", "search:4", "search:5")
_TOOLS = """\
`board` is a python-chess `chess.Board` with the game's moves, and `player` is `chess.WHITE` or `chess.BLACK`, so \
your time is `clock[player]`. Return a `chess.Move`. A third repetition, fifty moves, bare material or 150 moves \
draw at once.

Loading, and a warm-up on four positions, are off the clock but must take under {load_seconds:g} s of CPU time, \
numba's compiling included. python-chess is far too slow to search with on this clock, and each call costs about 0.1 \
ms by itself. The program may import chess, numpy, numba and the standard library, and has no files or network.

Before a new version is judged, its top-level `learn(state, seconds, others)` is called once, off the clock. `state` \
is its parent's dict of numpy arrays, and `others` are those of recent versions. It returns the new dict, which \
`evolve.state.load(__file__)` then reads. Learning adds up over versions. These are compiled already, in \
`engines.chess`:

- `Evaluation(names, state)` has up to 32 features, each named "[CONDITION] PIECES [by PROPERTY]", as in "queens" or \
"passed pawns by rank". Every such piece adds a weight, with one value for a full board and one for an empty one. A \
condition is: {conditions}. A property, with its number of values, is: {properties}. Files and squares are the same \
on both wings, and `threats` counts the opposing pieces that it attacks. Values are log-odds of winning. It has \
`value(board)`, `fit(positions, rate)` and `state()`, which maps a feature's name to an array of shape \
(1 + values, 2, 2): its shared base and then its entries; full and empty board; the weight and its squared gradients.
- `Search(evaluation, margin, table_bits)` is alpha-beta with a table, null moves, reductions and captures, at 2 to \
4 million nodes a second. `best(board, seconds, most_seconds, depth)` begins no new depth after `seconds`, stops at \
`most_seconds`, and returns `Line(move, value, depth)`. `self_play(games, depth, hindsight)` gives \
`Positions(boards, labels)`, labelled by TD(lambda), about 60 games a second at depth 2.

To write a search of your own, use these, which work in Python and inside numba code. Give functions signatures, and \
wrap masks in `np.uint64`, since mixing it with a signed integer gives a float.

- `bitchess.board`: a board, of the type `BOARD`, is a tuple of uint64 sets indexed by `ME`, `OPP`, `PAWNS`, \
`KNIGHTS`, `BISHOPS`, `ROOKS`, `QUEENS` and `KINGS`, always flipped so that the mover's pawns go up. A move is \
`origin | target << 6 | promotion << 12`, where a promotion, like the result of `piece_on`, is such an index or 0. \
`legal_moves(board, out)` and, for captures and promotions, `forcing_moves(board, out)` fill an int64 \
array of 256 and return the count; `play(board, move)`; `turned(board)` passes; `in_check(board)`; `piece_on(board, \
square)`; `key_of(board)`.
- `bitchess.attacks`: `count(set)`, `first(set)`, `knight_attacks(square)`, `king_attacks(square)`, \
`bishop_attacks(square, occupied)`, `rook_attacks(square, occupied)`.
- `bitchess.convert`, in Python only: `pack(board)` and `unpack_move(move, player)`."""


class ChessSettings(ChallengeTaskSettings):
    clock_ms: int = Field(500, ge=1, le=LONGEST_CLOCK_MS)
    mutant_clock_ms: int = Field(80, ge=1)
    duel_below_gates: bool = True
    games: int = Field(40, ge=2, le=100_000, multiple_of=2)
    mutant_games: int = Field(40, ge=2, le=100_000, multiple_of=2)


def check_stockfish() -> Check:
    try:
        load_game("chess")
    except UserError as error:
        return Check("stockfish", None, str(error))
    from arena.games.chess.players import check

    return check()


class ChessTask(ChallengeTask[ChessSettings]):
    """A chess program that begins with a search and no knowledge, on a clock of 500 ms a game."""

    Settings = ChessSettings
    game_name = "chess"
    vocabulary = VOCABULARY
    minutes = 6
    checks = (check_stockfish,)
    defaults: ClassVar[Mapping[str, Any]] = {
        **ChallengeTask.defaults,
        "task.challenge": True,
        "task.openings": "balanced",
        "task.finalists": 1,
        "task.final_games": 10,
        "learning.seconds": 2,
        "learning.others": 5,
        "search.steps": 3,
        "search.operators": ("add", "vary", "drop", "cross", "constant"),
    }

    def starts(self) -> Mapping[str, str]:
        return {"default": (files("arena.games.chess") / "start.py").read_text()}

    def prepare(self, say: Callable[[str], None]) -> ChessSettings:
        compile_once(self.game.name)
        return super().prepare(say)

    def brief(self) -> str:
        from engines.chess.features import CONDITIONS, PROPERTIES

        conditions = "; ".join(f"{name} ({meaning})" for name, meaning in CONDITIONS.items() if name)
        properties = ", ".join(f"{name} ({size})" for name, size in PROPERTIES.items() if name)
        tools = _TOOLS.format(load_seconds=self.settings.load_seconds, conditions=conditions, properties=properties)
        return f"Write the strongest chess player you can, as `ai(board, player, clock)`.\n\n{self.rules()}\n\n{tools}"

    def default_stages(self, say: Callable[[str], None]) -> Sequence[str]:
        from arena.games.chess.players import stockfish_levels

        if not stockfish_levels():
            say(f"Stockfish not found ({STOCKFISH.remedy}): the upper stages are {', '.join(_OWN_STAGES)}.")
        return *self.game.baselines, *(stockfish_levels() or _OWN_STAGES)

    def check_opponents(self, opponents: Iterable[Entrant]) -> None:
        if any(opponent.kind == "stockfish" for opponent in opponents) and not (check := check_stockfish()).ok:
            raise Fault(f"{check.detail}; fix it, or name other stages in task.stages")

    def explain(self, opponent: str, tally: Tally) -> list[str]:
        from arena.games.chess.analysis import describe_mistakes

        return describe_mistakes(opponent, tally)

    def learning_profile(self) -> Profile:
        assert self.game  # reading it says so if python-chess is missing
        from arena.games.chess.game import learning_profile

        return learning_profile(self.settings.memory_mb)

    def pictures(self, run: Run) -> Iterable[Picture]:
        compile_once(self.game.name)
        from arena.games.chess import piece_values

        return [*piece_values.pictures(run), *super().pictures(run)]
