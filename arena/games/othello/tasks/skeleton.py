"""The FunSearch set-up: a model completes the body of `ai()`, under the full protocol."""

import re
import textwrap
from pathlib import Path
from types import MappingProxyType

from pydantic import Field

from arena.games.othello.tasks.base import OthelloCascade
from arena.tasks.cascade import ArenaSettings
from evolve.api import Form, Grammar, Range

_IMPORTS = """\
from othello.state import get_flips, get_legal_squares, get_size, is_empty, is_legal_square
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player


"""
_SIGNATURE = "def ai(board: T_BOARD, player: Player, clock: T_CLOCK) -> T_SQUARE:\n"

VOCABULARY = Grammar(
    {
        "term": [
            Form("score += <weight> * <feature>", "{0} for {1}", 3),
            Form("score += <weight> * <feature> * late", "{0} for {1}, more so late"),
            Form("score += <weight> * <feature> * (1 - late)", "{0} for {1}, more so early"),
        ],
        "weight": Range(1, 100, signed=True),
        "feature": [
            Form("(from_rim == [<line>, <line>])", "a square {0} and {1} from the rim", 3),
            Form("(from_rim[0] == <line>)", "a square on ring {0}"),
            Form("len(turned)", "each disc turned"),
            Form("len(get_legal_squares(after, ~player))", "each reply left to the opponent"),
            Form("len(get_legal_squares(after, player))", "each own move left"),
            Form("sum(r % 7 == c % 7 == 0 for r, c in get_legal_squares(after, ~player))", "each corner offered"),
        ],
        "line": Range(0, 2),
    }
)


class SkeletonSettings(ArenaSettings):
    early_stopping: bool = False
    final_games: int = Field(10, ge=0, le=100_000, multiple_of=2)


class SkeletonTask(OthelloCascade[SkeletonSettings]):
    """The body of an Othello `ai()` over five helpers, as in FunSearch, with the full 9999 ms clock."""

    Settings = SkeletonSettings
    vocabulary = VOCABULARY
    templates = Path(__file__).parent / "skeleton_templates"
    defaults = MappingProxyType(
        {
            **OthelloCascade.defaults,
            "prompt.edits": "rewrite",
            "prompt.imperatives": "tweak",
            "prompt.variations": "programs",
            "prompt.advice_every": 0,
        }
    )
    start_file = "one_ply.py"

    def brief(self) -> str:
        return f"Complete `ai()` so that it plays Othello as well as possible.\n\n{self.rules()}"

    def complete(self, code: str) -> str:
        """Returns the program for a model's code, which may be the body of `ai()` or the whole function."""
        code = textwrap.dedent(code)
        if re.search(r"^def ai\b", code, re.MULTILINE):
            return code
        return _IMPORTS + _SIGNATURE + textwrap.indent(code, "    ")

    def completion_of(self, source: str) -> str:
        """Returns a program as the prompt shows it, without the imports that `complete` adds."""
        return source.removeprefix(_IMPORTS)
