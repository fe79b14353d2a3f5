"""The window, driven by pygame's own events."""

import os
from contextlib import ExitStack, closing
from itertools import pairwise
from pathlib import Path

import pygame
import pytest

from arena.play.players import Entrant, resolve
from arena.play.records import Game, GameFile, Side
from arena.viewer import canvas, roster, table
from arena.viewer.layout import SMALLEST, Layout
from arena.viewer.playing import Playing, Terms
from arena.viewer.replaying import Replaying
from arena.viewer.sources import stored_games
from arena.viewer.transcripts import read_moves
from arena.viewer.window import Window
from evolve.config.settings import load_settings
from evolve.records import Program, Result
from evolve.storage.run import Run
from othello.types import Player, Reason
from tests.arena.viewer.test_viewer_records import BLACK_MUST_PASS, WIPEOUT
from tests.helpers import command, eventually, leftovers, program


class User:
    def __init__(self, window):
        self.window, self.table = window, window.table
        window.step()

    def post(self, *kinds, **fields):
        for kind in kinds:
            pygame.event.post(pygame.Event(kind, **fields))
        self.window.step()

    def click(self, where):
        """A square, or a button by its label."""
        layout = Layout.of(self.window.canvas.surface.size, self.table.record.size)
        rect = self.window.canvas.targets[where][0] if isinstance(where, str) else layout.square(where)
        self.post(pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pos=rect.center, button=1)

    def press(self, *keys):
        for key in keys:
            self.post(pygame.KEYDOWN, pygame.KEYUP, key=pygame.key.key_code(key))

    def wait(self, condition):
        return eventually(lambda: self.window.step() or condition())


@pytest.fixture
def sit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(table, "PACE", 0)
    with ExitStack() as stack:

        def at(laid, evaluating=False):
            laid.evaluating = evaluating
            return User(stack.enter_context(closing(Window(stack.enter_context(closing(laid))))))

        yield at


def game(black, white, moves="", size=8, my_clock_ms=None):
    entrants = [resolve(player, size) if isinstance(player, str) else player for player in (black, white)]
    return Playing(entrants, Terms(read_moves(moves, size), 600_000, my_clock_ms, "auto"))


def make_run(name, task, age, *names):
    """Two scored programs, of which the second is better, and games in which each of `names` beats the next."""
    with Run.create(Path("runs", name), load_settings({"task": {"name": task}})) as run:
        for score in (1, 2):
            [added] = run.store.add([Program(program(head=f"# {score}"), "start")], 0)
            run.store.add_result(added.id, Result("ok", score), 0)
    sides = [Side(name, "", 0, "") for name in names]
    games = [Game(a, b, 8, 100, 0, "", WIPEOUT, "black", "two_passes", 64) for a, b in pairwise(sides)]
    GameFile(run.path / "games.jsonl").append(games * 10)
    os.utime(run.path / "settings.yaml", (1000 - age, 1000 - age))


def test_a_whole_game_by_mouse(sit):
    user = sit(game(None, "greedy"))
    user.click((0, 0))
    assert user.table.record.moves == ()
    while user.wait(lambda: user.table.playable or user.table.record.ending) is True:
        square, ply = user.table.position.legal_squares()[-1], user.table.ply
        user.click(square)
        assert user.table.record.moves[ply] == square
    played, discs = user.table.record, [discs.bit_count() for discs in user.table.position.discs]
    assert not played.positions[-1].legal
    assert user.table.status().headline == f"{played.ending.winner.name.title()} wins {max(discs)}\u2013{min(discs)}"
    assert user.table.clock(Player.BLACK).caption == "no clock"

    user.click("Save")
    assert stored_games(user.table.notice.detail, 8)[0]().moves == played.moves
    user.click("Undo")
    assert user.table.playable
    assert user.table.ply == ply
    user.click("New game")
    user.press("down", "return")
    assert user.table.record.moves[0] == (2, 3)
    user.post(pygame.QUIT)
    assert not user.window.open


def test_nothing_waits_for_a_thinking_ai_and_nothing_is_left(own_tmp, sit):
    slow = Entrant("slow", source=program("time.sleep(500 * (board.sum() == 5)); return 2, 3", head="import time"))
    user = sit(game(None, slow))
    user.click((4, 5))
    user.wait(lambda: user.table.clock(Player.WHITE).figure != "10:00")
    user.press("h")
    assert user.wait(lambda: user.table.hint) in user.table.position.legal_squares()
    assert user.table.status().headline == "White is thinking"
    user.click("Undo")
    assert user.table.playable
    user.click("Swap sides")
    user.wait(lambda: user.table.playable)
    assert (user.table.record.names, user.table.record.moves) == (("slow", "You"), ((2, 3),))
    user.press("w")
    user.wait(lambda: user.table.clock(Player.WHITE).figure != "10:00")
    user.table.close()
    eventually(lambda: not leftovers(own_tmp))


def test_a_program_stays_sandboxed_and_its_failure_is_shown(sit, tmp_path):
    user = sit(game(None, Entrant("nosy", source=program(head=f"open({str(tmp_path / 'out')!r}, 'w')"))))
    assert "PermissionError" in user.wait(lambda: user.table.notice).detail
    user.click((4, 5))
    user.wait(lambda: user.table.record.ending)
    assert user.table.status().headline == "Black wins by forfeit"
    assert "PermissionError" in user.table.status().detail
    assert not (tmp_path / "out").exists()


def test_a_person_who_asked_for_a_clock_can_lose_on_time(sit):
    user = sit(game(None, "random", my_clock_ms=1))
    assert user.wait(lambda: user.table.record.ending)[:2] == (Player.WHITE, Reason.TIME_LIMIT)


def test_two_ais_play_a_small_board_to_its_end(sit):
    user = sit(game("greedy", "heuristic", size=4))
    assert not user.wait(lambda: user.table.record.ending).forfeit


def test_the_default_opponent_and_the_picker(sit):
    assert (roster.default_player(8), roster.default_player(6)) == ("master", "heuristic")
    make_run("old", "othello-skeleton", 4)
    make_run("new", "othello", 3, "new@1", "greedy", "new@2", "gtp:true")
    make_run("circles", "packing", 2)
    make_run("broken", "othello", 1)
    Path("runs/broken/run.db").write_text("not a database")
    Path("runs/old/games.jsonl").write_text("not a game\n")
    assert roster.default_player(8) == "runs/new@2"

    user = sit(game(None, "random"))
    user.click("Opponent")
    user.wait(lambda: not user.table.choices()[1])
    assert [choice.name for choice in user.table.choices()[0]][:5] == ["new@1", "greedy", "new@2", "old@2", "master"]
    user.click("Rated at 100 ms a game: new@2")
    assert user.table.record.names == ("You", "new@2")
    user.press("o", "down", "return")
    assert user.table.record.names == ("You", "greedy")


def test_a_replay_shows_passes_results_and_exact_values(sit):
    Path("games.txt").write_text(f"{BLACK_MUST_PASS}e3\n{WIPEOUT}\n")
    user = sit(Replaying(stored_games("games.txt", 8), 0))
    user.click("move 8")
    assert user.table.status() == ("White to move", "Black has no move, and passes.", False)
    user.press("page down", "space")
    user.wait(lambda: user.table.at_end)
    assert user.table.status() == ("Black wins 13\u20130", "Neither side can move.", False)
    user.press("left", "e", "h")
    assert user.wait(lambda: user.table.opinion(8) and user.table.opinion(8).lead > 60)
    assert user.table.hint == (4, 2)


@pytest.mark.parametrize("families", [canvas._FAMILIES, "no such font"])
@pytest.mark.parametrize("name", ["\x1b[2J\0<b>[red]x\n\ud800\N{GRINNING FACE}", "\u200b", "w" * 100_000], ids=len)
def test_any_name_is_drawn_as_text_at_any_size(sit, monkeypatch, name, families):
    monkeypatch.setattr(canvas, "_font_file", lambda bold: pygame.font.match_font(families, bold))
    monkeypatch.setattr(Playing, "_advance", lambda self: False)
    user = sit(game(None, Entrant(name, "random"), size=16))
    user.table.notice = table.Status(name, name)
    for size in (SMALLEST, (730, 1000)):
        user.window._window.size = size
        user.post(pygame.WINDOWSIZECHANGED)
        surface = user.window.canvas.surface
        assert surface.size == size
        assert all(surface.get_rect().contains(rect) for rect, _ in user.window.canvas.targets.values())
    user.click((6, 7))
    assert user.table.ply == 1


def test_a_save_that_fails_still_gives_the_moves(sit, capsys):
    Path("runs").touch()
    user = sit(Replaying(stored_games("f5d6", 8), 0))
    user.press("s")
    assert user.table.notice.bad
    assert capsys.readouterr().out == "f5d6\n"


def test_with_no_display_it_says_so_in_one_line(tmp_path):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "SDL" not in name}
    done = command("arena", "play", "random", status=1, env=bare, cwd=tmp_path)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert "no display" in done.stderr
