"""Seeded matches between the players of fixed strength."""

from arena import api

QUICK_PAIRINGS = ("random v greedy", "heuristic v search:2", "master:2 v master:4")
SLOW_PAIRINGS = (
    "search:4 v master:1",
    "search:1 v search:3",
    "search:6 v master:3",
    "search:8 v master:5",
    "master:6 v master:8",
    "chess: random v greedy",
    "chess: heuristic v search:3",
)
PAIRINGS = QUICK_PAIRINGS + SLOW_PAIRINGS
OPENING_CASES = {
    "the defaults": {},
    "seed 7, on 6x6, 4 plies": {"seed": 7, "size": 6, "opening_plies": 4, "games": 10},
    "balanced": {"openings": "balanced", "games": 10},
    "chess": {"game": "chess", "games": 10},
}


def play(first, second, **options):
    games = []
    api.match(first, second, workers=1, on_games=games.extend, **options)
    return games


def moves_of(pairing):
    """The moves of two openings, each played with both colours."""
    name, _, players = pairing.rpartition(": ")
    games = play(*players.split(" v "), game=name or "othello", games=4, seed=1)
    return {f"{game.opening}, {game.black.name} as Black": game.moves for game in games}


def openings_of(case):
    return sorted({game.opening for game in play("random", "greedy", **OPENING_CASES[case])})
