"""What the Othello tasks that judge by the cascade share: their stages, starts and feedback."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib.resources import files
from typing import ClassVar

from arena.games.othello import players
from arena.play.series import Tally
from arena.play.yardsticks import find
from arena.rules.contestants import Entrant
from arena.tasks.cascade import A, CascadeTask
from engines import egaroucid
from evolve.api import Fault

BOARD_AND_CLOCK = "The board is 8x8, and your time is `clock[player.value]`."

_EGAROUCID_STAGES = tuple(f"egaroucid:{level}" for level in (1, 2, 4, 6, 8, 10))
_OWN_STAGES = tuple(f"master:{depth}" for depth in (1, 2, 4, 6, 8))


class OthelloCascade(CascadeTask[A]):
    game_name = "othello"
    checks = tuple(partial(players.check, kind) for kind in players.ENGINE_KINDS)
    start_file: ClassVar[str]

    def starts(self) -> Mapping[str, str]:
        baselines = {name: (files("engines.programs") / f"{name}.py").read_text() for name in self.game.baselines}
        return {"default": self.program_text(self.start_file), **baselines}

    def program_text(self, file: str) -> str:
        return (files("arena.games.othello.tasks.starts") / file).read_text()

    def default_stages(self, say: Callable[[str], None]) -> Sequence[str]:
        if find(egaroucid.CONSOLE):
            return *self.game.baselines, *_EGAROUCID_STAGES
        say(f"Egaroucid not found ({egaroucid.CONSOLE.remedy}): the upper stages are {', '.join(_OWN_STAGES)}.")
        return *self.game.baselines, *_OWN_STAGES

    def check_opponents(self, opponents: Iterable[Entrant]) -> None:
        for kind in players.ENGINE_KINDS.keys() & {opponent.kind for opponent in opponents}:
            check = players.check(kind)
            if not check.ok:
                raise Fault(f"{check.detail}; fix it, or unset {players.ENGINE_KINDS[kind].variable} to do without")

    def explain(self, opponent: str, tally: Tally) -> list[str]:
        from arena.games.othello.mistakes import describe_mistakes  # it loads the compiled search, which few need

        return describe_mistakes(opponent, tally)

    def rules(self) -> str:
        return (
            f"{BOARD_AND_CLOCK} {super().rules()} `heuristic` is one ply over a table of squares; the later ones have"
            " learned evaluations, and search to the depth in their names."
        )
