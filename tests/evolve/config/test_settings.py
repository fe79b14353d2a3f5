import pytest

from evolve import api
from evolve.config.reading import parse_assignments, read_config
from evolve.config.settings import dump_settings, load_settings
from evolve.errors import UserError
from evolve.launch.configure import configure
from evolve.system.files import read_text
from evolve.tasks.folders.settings import FolderSettings
from evolve.tasks.registry import load_task


def test_flags_win_over_a_file_however_it_was_saved(tmp_path):
    (path := tmp_path / "my config.yaml").write_bytes(
        b"\xef\xbb\xbfseed: 3\r\n\r\nminutes: 2\r\nsearch:\r\ntask:\r\n  games: 10\r\n"
    )
    settings = load_settings(
        read_config(path), parse_assignments(["seed = 4", "task.stages=random, search:2", "model.names=[a, b]"])
    )
    assert (settings.seed, settings.minutes, settings.model.names) == (4, 2, ("a", "b"))
    task = load_task("othello", settings.task_settings).settings
    assert (task.games, task.stages) == (10, ("random", "search:2"))
    path.write_text(dump_settings(settings))
    assert load_settings(read_config(path)) == settings


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("iteratons=3", "did you mean iterations"),
        ("temperature=1", "did you mean model.temperature"),
        ("task.gmes=3", "did you mean task.games"),
        ("games=10", "under `task`"),
        ("task.games=3", "task.games cannot be '3'.*multiple of 2"),
        ("minutes=nan", "finite"),
        ("search.beam_with=3", "did you mean search.beam_width"),
        ("prompt.max_token=3", "did you mean prompt.max_tokens"),
        ("prompt.edits=patch", "'diff'"),
        ("model.base_url=localhost:80", "model.base_url.*must begin with http://"),
        ("seed", "KEY=VALUE"),
        ("task.stages=[a", "not valid YAML"),
    ],
)
def test_mistakes_are_named(assignment, cause):
    with pytest.raises(UserError, match=cause):
        load_task("othello", load_settings(parse_assignments([assignment])).task_settings)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"- a", "must hold settings"),
        (b"format: 3", "upgrade"),
        (b"\xff\xfea", "UTF-8"),
        (b"task:\n\tgames: 2", "at line 2, column 1"),
    ],
)
def test_unreadable_files_are_named(tmp_path, content, cause):
    (path := tmp_path / "config.yaml").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        load_settings(read_config(path))


def test_a_mistyped_start_is_told_the_names():
    with pytest.raises(UserError, match=r"no program 'niave'.*naive"):
        api.run("packing", settings={"starts": "niave"})


@pytest.mark.parametrize("kind", ["program", "config"])
def test_an_endless_file_is_refused(kind):
    with pytest.raises(UserError, match="limit of 1 MB"):
        api.evaluate("packing", **{"program": "naive", kind: "/dev/zero"})


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.py").open("wb") as file:
        file.truncate(1 << 34)
    with pytest.raises(UserError, match="limit of 1 MB"):
        read_text(path)


def test_paths_in_a_config_are_found_beside_it(tmp_path):
    (tmp_path / "mine.py").write_text("x = 1")
    (config := tmp_path / "config.yaml").write_text("starts: [mine.py, naive]\nprompt: {templates: .}\n")
    settings = configure("packing", config, {}, print)
    assert (settings.starts, settings.prompt.templates) == ((str(tmp_path / "mine.py"), "naive"), str(tmp_path))


def test_an_optional_list_may_be_typed_with_commas():
    assert FolderSettings(thresholds="0.3, 0.6").thresholds == (0.3, 0.6)


def test_a_title_match_must_favour_the_stronger():
    with pytest.raises(UserError, match="a lower Elo and then a higher"):
        load_task("othello-master", {"sprt": "20,0"})


def test_the_skeleton_can_be_written_from_nothing():
    prompt = api.ContextBuilder(load_task("othello-skeleton", {}), load_settings()).build(api.Plan(None, note="Mind."))
    assert "Mind." in prompt.user and "best completions" not in prompt.user
