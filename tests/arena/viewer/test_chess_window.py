import os
import shutil
import subprocess
from pathlib import Path

import pytest

from arena.play.registry import load_game
from arena.play.sources import stored_games
from arena.viewer.layout import Layout
from tests.arena.viewer.test_viewer import game
from tests.helpers import argv, eventually, program
from tests.services import VARIABLE

CHESS = load_game("chess")


def square(name):
    return 8 - int(name[1]), "abcdefgh".index(name[0])


def test_a_move_takes_two_clicks_and_a_promotion_a_third(open_window):
    user = open_window(game("random", None, "a4 b5 axb5 a6 bxa6 Bb7 axb7 Nc6", rules=CHESS))
    for name in ("e4", "e2", "e5", "g1", "b7"):
        user.click(square(name))
    assert user.view.ply == 8 and user.view.pointing.next_squares == {square("a8"), square("b8")}
    user.click(square("a8"))
    assert user.view.ply == 8 and {"bxa8=Q", "bxa8=R", "bxa8=B", "bxa8=N"} <= user.window.canvas.targets.keys()
    user.click("bxa8=N")
    assert user.view.record.move_names[8] == "bxa8=N"
    assert list(CHESS.drawing(user.view.record.positions[9]).last) == [square("b7"), square("a8")]


@pytest.mark.slow
def test_black_sees_the_board_upside_down_gets_a_hint_and_saves_pgn(open_window):
    user = open_window(game(None, "random", "f3 e5 g4", rules=CHESS))
    user.press("h")
    assert str(user.wait(lambda: user.view.hint)) == "d8h4" and user.view.upside_down
    user.click(square("d8"))
    user.click(square("h4"))
    assert user.view.status() == ("Black wins", "Checkmate.", False)
    assert CHESS.drawing(user.view.position).alert == [square("e1")]
    user.press("s")
    assert user.view.notice.detail.endswith(".pgn")
    assert stored_games(user.view.notice.detail, 8)[0]().ending == user.view.record.ending


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("xdotool") and VARIABLE not in os.environ, reason="needs Xvfb and xdotool")
def test_a_game_is_clicked_through_on_a_real_display(tmp_path):
    (tmp_path / "weak.py").write_text(program("return ['e5', 'Nc6', 'Nf6'][min(board.ply() // 2, 2)]"))
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24"], stdout=subprocess.PIPE) as xvfb:
        environment = os.environ | {"DISPLAY": f":{int(xvfb.stdout.readline())}", "SDL_VIDEODRIVER": "x11"}

        def xdotool(*words):
            return subprocess.run(["xdotool", *map(str, words)], env=environment, capture_output=True, text=True).stdout

        def saved_moves():
            xdotool("key", "s")
            files = sorted(Path(tmp_path, "runs/games").glob("*.pgn"), key=os.path.getmtime)
            return files[-1].read_text() if files else ""

        viewer = subprocess.Popen(argv("arena", "play", "weak.py", "--game", "chess"), env=environment, cwd=tmp_path)
        try:
            layout = Layout.of((1200, 800), 8, 8)  # in the middle of the screen, under the pointer
            for origin, target, then in (
                ("e2", "e4", "e5"),
                ("f1", "c4", "Nc6"),
                ("d1", "h5", "Nf6"),
                ("h5", "f7", "1-0"),
            ):
                eventually(saved_moves)
                for name in (origin, target):
                    xdotool("mousemove", *layout.square(square(name)).move(100, 100).center, "click", 1)
                eventually(lambda then=then: then in saved_moves())
            assert "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7#" in saved_moves()
            xdotool("key", "q")
            assert viewer.wait(60) == 0
        finally:
            viewer.kill()
            xvfb.terminate()
