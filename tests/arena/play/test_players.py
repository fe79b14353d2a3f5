import pytest

from arena.play.players import resolve
from tests.games import OTHELLO
from tests.helpers import command, program


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("import engines", True),
        ("\n\n \tfrom engines.search import Searcher", True),
        ("# import engines", False),
        ("import engines_of_mine", False),
    ],
)
def test_a_file_gets_the_scaffolding_only_if_it_imports_engines(tmp_path, line, expected):
    path = tmp_path / "player.py"
    path.write_text(f"{line}\n{program()}")
    assert resolve(OTHELLO, str(path)).scaffolding is expected


def test_a_file_of_a_million_blank_lines_is_read_promptly(tmp_path):
    path = tmp_path / "player.py"
    path.write_text("\n" * 990_000 + program())
    assert "needs two players" in command("arena", "tournament", path, status=2, timeout=120).stderr
