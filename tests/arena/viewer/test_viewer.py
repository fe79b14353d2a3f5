"""Tests of the window, which are driven by pygame's own events."""

import os
import random
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pygame
import pytest
from PIL import Image

from arena import api
from arena.play.players import resolve
from arena.play.records import Game, GameFile, Side
from arena.play.sources import stored_games, typed_game
from arena.rules.contestants import Entrant
from arena.rules.values import BLACK, COLOURS, WHITE
from arena.viewer import canvas, roster, view
from arena.viewer.layout import SMALLEST
from arena.viewer.levels import FULL_STRENGTH, slip
from arena.viewer.playing import GameOptions, Playing
from arena.viewer.replaying import Replaying
from engines.programs import master
from evolve.config.settings import load_settings
from evolve.records import Program, Result
from evolve.storage.run import Run
from tests.arena.viewer.test_viewer_records import BLACK_MUST_PASS, WIPEOUT
from tests.games import OTHELLO
from tests.helpers import command, eventually, leftovers, program


def game(black, white, moves="", size=8, my_clock_ms=None, rules=OTHELLO):
    entrants = [resolve(rules, player, size) if isinstance(player, str) else player for player in (black, white)]
    return Playing(entrants, GameOptions(typed_game(rules, moves, size), 600_000, my_clock_ms, "auto"))


def make_run(name, task, age, *names):
    """Makes a run with two programs, the second better, and games in which each of `names` beats the next."""
    with Run.create(Path("runs", name), load_settings({"task": {"name": task}})) as run:
        for score in (1, 2):
            [added] = run.store.add([Program(program(head=f"# {score}"), "start")], 0)
            run.store.add_result(added.id, Result("ok", score), 0)
    sides = [Side(name, "", 0, "") for name in names]
    games = [Game(a, b, 8, 100, 0, "", WIPEOUT, "black", "two_passes", 64) for a, b in pairwise(sides)]
    GameFile(run.path / "games.jsonl").append(games * 10)
    os.utime(run.path / "settings.yaml", (1000 - age, 1000 - age))


def test_a_whole_game_by_mouse(open_window):
    user = open_window(game(None, "greedy"))
    user.click((0, 0))
    assert user.view.record.moves == ()
    while user.wait(lambda: user.view.playable or user.view.record.ending) is True:
        square, ply = user.view.position.legal_squares()[-1], user.view.ply
        user.click(square)
        assert user.view.record.moves[ply] == square
    played, discs = user.view.record, [discs.bit_count() for discs in user.view.position.discs]
    assert not played.positions[-1].legal
    assert user.view.status().headline == f"{COLOURS[played.ending.winner].title()} wins {max(discs)}\u2013{min(discs)}"
    assert user.view.clock(BLACK).caption == "no clock"

    user.click("Save")
    assert stored_games(user.view.notice.detail, 8)[0]().moves == played.moves
    user.click("Undo")
    assert user.view.playable
    assert user.view.ply == ply
    user.click("New game")
    user.press("down", "return")
    assert user.view.record.moves[0] == (2, 3)
    user.post(pygame.QUIT)
    assert not user.window.open


def test_a_slow_load_shows_how_long_it_has_taken(open_window):
    user = open_window(game(Entrant("slow", source=program(head="import time; time.sleep(500)")), None))
    user.wait(lambda: user.view.clock(BLACK).waited > 0.2)
    assert (user.view.clock(BLACK).caption, user.view.status().headline) == ("loading", "Black is loading")


@pytest.mark.slow
def test_nothing_waits_for_a_thinking_ai_and_nothing_is_left(own_tmp, open_window):
    slow = Entrant("slow", source=program("time.sleep(500 * (board.sum() == 5)); return 2, 3", head="import time"))
    user = open_window(game(None, slow))
    user.click((4, 5))
    user.wait(lambda: user.view.clock(WHITE).figure.startswith("9:5"))
    user.press("h")
    assert user.wait(lambda: user.view.hint) in user.view.position.legal_squares()
    assert user.view.status().headline == "White is thinking"
    user.click("Undo")
    assert user.view.playable
    user.click("Swap sides")
    user.wait(lambda: user.view.playable)
    assert (user.view.record.names, user.view.record.moves) == (("slow", "You"), ((2, 3),))
    user.press("w")
    user.wait(lambda: user.view.clock(WHITE).figure.startswith("9:5"))
    user.view.close()
    eventually(lambda: not leftovers(own_tmp))


@pytest.mark.slow
def test_a_program_stays_sandboxed_and_its_failure_is_shown(open_window, tmp_path):
    user = open_window(game(None, Entrant("nosy", source=program(head=f"open({str(tmp_path / 'out')!r}, 'w')"))))
    assert "PermissionError" in user.wait(lambda: user.view.notice).detail
    user.click((4, 5))
    user.wait(lambda: user.view.record.ending)
    assert user.view.status().headline == "Black wins by forfeit"
    assert "PermissionError" in user.view.status().detail
    assert not (tmp_path / "out").exists()


def test_a_person_who_asked_for_a_clock_can_lose_on_time(open_window):
    user = open_window(game(None, "random", my_clock_ms=1))
    assert user.wait(lambda: user.view.record.ending)[:2] == (-64, "time_limit")


@pytest.mark.slow
def test_two_ais_play_a_small_board_to_its_end(open_window):
    user = open_window(game("greedy", "heuristic", size=4))
    assert not user.wait(lambda: user.view.record.ending).forfeit


@pytest.mark.slow
def test_the_default_opponent_and_the_picker(open_window):
    assert (roster.default_player(OTHELLO, 8), roster.default_player(OTHELLO, 6)) == ("master", "heuristic")
    make_run("old", "othello-skeleton", 4)
    make_run("new", "othello", 3, "new@1", "greedy", "new@2", "gtp:true")
    make_run("circles", "packing", 2)
    make_run("broken", "othello", 1)
    Path("runs/broken/run.db").write_text("not a database")
    Path("runs/old/games.jsonl").write_text("not a game\n")
    assert roster.default_player(OTHELLO, 8) == "runs/new@2"

    user = open_window(game(None, "random"))
    user.click("Opponent")
    user.wait(lambda: not user.view.choices()[1])
    assert [choice.name for choice in user.view.choices()[0]][:5] == ["new@1", "greedy", "new@2", "old@2", "master"]
    user.click("Rated at 100 ms a game: new@2")
    assert user.view.record.names == ("You", "new@2")
    user.press("o", "down", "return")
    assert user.view.record.names == ("You", "greedy")


@pytest.mark.slow
def test_a_replay_shows_passes_results_and_exact_values(open_window):
    Path("games.txt").write_text(f"{BLACK_MUST_PASS}e3\n{WIPEOUT}\n")
    user = open_window(Replaying(stored_games("games.txt", 8), 0))
    user.click("move 8")
    assert user.view.status() == ("White to move", "Black has no move, and passes.", False)
    user.press("page down", "space")
    user.wait(lambda: user.view.at_end)
    assert user.view.status() == ("Black wins 13\u20130", "Neither side can move.", False)
    user.press("left", "e", "h")
    assert user.wait(lambda: user.view.evaluation(8) and user.view.evaluation(8).lead > 60)
    assert user.view.hint == (4, 2)


@pytest.mark.parametrize("families", [canvas._FAMILIES, "no such font"])
@pytest.mark.parametrize("name", ["\x1b[2J\0<b>[red]x\n\ud800\N{GRINNING FACE}", "\u200b", "w" * 100_000], ids=len)
def test_any_name_is_drawn_as_text_at_any_size(open_window, monkeypatch, name, families):
    monkeypatch.setattr(canvas, "_font_file", lambda bold: pygame.font.match_font(families, bold))
    monkeypatch.setattr(Playing, "_advance", lambda self: False)
    user = open_window(game(None, Entrant(name, "random"), size=16))
    user.view.notice = view.Status(name, name)
    for size in (SMALLEST, (730, 1000)):
        user.window._window.size = size
        user.post(pygame.WINDOWSIZECHANGED)
        surface = user.window.canvas.surface
        assert surface.size == size
        assert all(surface.get_rect().contains(rect) for rect, _ in user.window.canvas.targets.values())
    user.click((6, 7))
    assert user.view.ply == 1


def test_a_save_that_fails_still_gives_the_moves(open_window, capsys):
    Path("runs").touch()
    user = open_window(Replaying(stored_games("f5d6", 8), 0))
    user.press("s")
    assert user.view.notice.bad
    assert capsys.readouterr().out == "f5d6\n"


def test_with_no_display_it_says_so_in_one_line(tmp_path):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "SDL" not in name}
    done = command("arena", "play", "random", status=1, env=bare, cwd=tmp_path)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert "no display" in done.stderr


@pytest.mark.slow
def test_the_evaluation_is_off_for_a_player_until_it_is_asked_for(open_window):
    user = open_window(game(None, "greedy"), evaluating=True)
    assert not user.view.evaluating
    user.press("e")
    assert abs(user.wait(lambda: user.view.evaluation(0)).lead) < 10


def test_the_picker_offers_an_opponent_from_outside_the_runs_folder(open_window):
    user = open_window(game(None, Entrant("elsewhere@7", source=program())))
    user.press("o", "down", "return")
    assert user.view.record.names[WHITE] != "elsewhere@7"
    user.press("o", "end", "return")
    assert user.view.record.names[WHITE] == "elsewhere@7"


@pytest.mark.slow
def test_a_review_marks_mistakes_and_every_square_gets_its_score(open_window, monkeypatch):
    written, write = [], canvas.Canvas.text
    monkeypatch.setattr(canvas.Canvas, "text", lambda *a, **k: written.append(a[1]) or write(*a, **k))
    user = open_window(Replaying(stored_games(WIPEOUT, 8), 0))
    user.press("r", "e")
    user.wait(lambda: user.view.review(9))
    user.press("end", "left", "left", "m")
    row, exact = user.view.review(8), api.review(WIPEOUT)[7]
    assert (user.view.ply, row, row.mark) == (8, exact, "blunder")
    assert f"{row.best} was better" in user.view.status().detail and "mistake" in user.view.review_summary(WHITE)
    user.press("v")
    user.wait(lambda: len(user.view.scores) == len(user.view.position.legal_squares()))
    assert {"+64.0", "LEAD IN DISCS", "20"} <= set(written)  # the wipe-out's square, and the graph's scale


def test_a_replay_can_be_played_on_from_and_returned_to(open_window):
    user = open_window(Replaying(stored_games("e4c5", 6), 0))
    user.press("right", "c")
    assert user.view.playable and user.view.record.names == ("heuristic", "You") and user.view.ply == 1
    user.press("down", "return")
    user.wait(lambda: user.view.ply == 3)
    user.press("escape")
    assert (user.view.ply, len(user.view.record.moves)) == (1, 2)


@pytest.mark.slow
def test_a_position_is_set_up_by_hand_or_pasted_and_then_played_and_saved(open_window):
    user = open_window(game(None, "greedy"))
    user.click("Set up")
    for square in [(0, 0), (0, 1), (0, 1), (7, 7), (7, 7), (7, 7)]:
        user.click(square)
    user.click("Turn")
    user.click("Copy")
    line = pygame.scrap.get_text()
    assert line == f"XO{'-' * 25}OX{'-' * 6}XO{'-' * 27} O;"
    user.click("Clear")
    pygame.scrap.put_text("nonsense")
    user.click("Paste")
    assert user.view.notice.bad and not user.view.record.origin
    pygame.scrap.put_text(f"{line} C1:+2;\r\n")
    user.click("Paste")
    user.click("Play")
    user.wait(lambda: user.view.playable)
    user.click((0, 2))
    user.press("s")
    saved = stored_games(user.view.notice.detail, 8).numbered(1)
    assert saved.positions[2].text().startswith("XXX-") and saved.origin == line[:-1]


def test_at_the_lowest_level_a_simple_player_beats_a_strong_one():
    def wins(level):
        rng, count = random.Random(0), 0
        for _ in range(20):
            position = OTHELLO.random_position(rng, 4, 8)
            while position.legal:
                ai = partial(master.ai, depth=2) if position.player.value else OTHELLO.baselines["heuristic"]
                slipped = position.player.value and slip(OTHELLO, position, level, rng)
                position = position.play(slipped or ai(*OTHELLO.arguments(position), (1, 1)))
            count += position.final_margin > 0
        return count

    assert wins(1) >= 13 and wins(FULL_STRENGTH) <= 2


def test_the_level_is_changed_in_the_window(open_window):
    user = open_window(game("greedy", None))
    user.press("l")
    assert user.wait(lambda: user.view.playable) and user.view.record.names[BLACK] == "greedy (level 1)"


@pytest.mark.slow
def test_a_game_is_saved_as_a_picture_and_as_a_gif(open_window):
    user = open_window(Replaying(stored_games("f5d6c3", 8), 0))
    user.press("g")
    user.wait(lambda: user.view.notice.headline == "Saved")
    assert Image.open(user.view.notice.detail).n_frames > 4
    command("arena", "replay", WIPEOUT, "--out", "pictures/game.PNG")
    assert Image.open("pictures/game.PNG").format == "PNG"
    assert ".png or a .gif" in command("arena", "replay", "f5", "--out", "game.jpg", status=2).stderr


def test_the_editor_stops_the_clock_keeps_its_board_and_turns_any_disc(open_window, monkeypatch):
    user, now = open_window(game(None, "random", my_clock_ms=60_000)), time.monotonic
    user.press("b")
    user.click((3, 3))
    pygame.scrap.put_text(OTHELLO.start(6).text())
    user.click("Paste")
    assert user.view.notice.bad and OTHELLO.drawing(user.view.position).counts == (3, 1)
    with monkeypatch.context() as patched:
        patched.setattr("arena.viewer.view.time", later := SimpleNamespace(monotonic=lambda: now() + 100))
        patched.setattr("arena.viewer.playing.time", later)
        user.press("escape")
        user.window.step()
        assert user.view.playable


def test_a_review_ends_at_a_board_that_has_none(open_window):
    Path("games.txt").write_text("f5d6\n# size: 6\ne4\n")
    user = open_window(Replaying(stored_games("games.txt", 8), 0))
    user.press("r", "v", "page down")
    user.window.step()
    assert not (user.view.reviewing or user.view.scoring)
