"""What a program written against a release may use is still there. Additions are fine."""

import shutil

import click
import pytest

from arena import api as arena
from evolve import api
from tests.helpers import rewrite, task_folder
from tests.release import describe
from tests.release.support import RELEASE_1, RELEASE_2, RELEASES, TUNABLE_START, controller_of_a_folder_run, recorded

RELEASED = recorded("interface.json")
LATEST = RELEASED[RELEASES[-1].name]
NAMES = LATEST["names"]


@pytest.fixture(params=RELEASED)
def released(request):
    return RELEASED[request.param]


@pytest.fixture(scope="module")
def controller(tmp_path_factory):
    return controller_of_a_folder_run(tmp_path_factory.mktemp("interface"))


@pytest.fixture
def run_small_task(tmp_path):
    def run(settings):
        task = task_folder(tmp_path / "task", start=TUNABLE_START)
        return api.run(task, tmp_path / "run", settings={"workers": 1} | settings)

    return run


def test_python_names_and_signatures(released):
    breaks = []
    for name, old in released["python"].items():
        breaks += [f"{name}: {cause}" for cause in describe.python_breaks(old, describe.describe_name(name))]
    assert breaks == []


def test_what_a_controller_may_read_of_the_history(released, controller):
    for member, now in describe.describe_members(controller.history, released["history"]).items():
        assert describe.python_breaks(released["history"][member], now) == [], member


def test_what_a_task_may_read_of_the_store(tmp_path):
    with api.Run(shutil.copytree(RELEASE_2 / "project-run", tmp_path / "run")) as run:
        for member, now in describe.describe_members(run.store, LATEST["store"]).items():
            assert describe.python_breaks(LATEST["store"][member], now) == [], member


def test_commands_arguments_and_flags(released):
    assert describe.command_breaks(released["commands"], describe.describe_commands()) == []


def test_tasks_and_their_starting_programs(released):
    now = describe.describe_tasks()
    for task, starts in released["tasks"].items():
        assert task in now
        assert set(starts) <= set(now[task]), task


def test_settings_keep_their_class_defaults(released, controller):
    """A stored run takes the class default of any setting that it lacks, so a class default never changes.

    For the same reason, the class default of a new setting must give the old behaviour. To give new runs another value,
    put it in `Task.defaults`.
    """
    now = describe.describe_settings(controller)
    assert {key: now.get(key, "the setting is gone") for key in released["settings"]} == released["settings"]


def test_the_latest_release_keeps_every_listed_name(released):
    """The tests below try only the latest release's names, so those must include every earlier release's."""
    for section in ("template variables", "template macros", "names"):
        for kind, names in released[section].items():
            kept = {name.partition(":")[0] for name in LATEST[section][kind]}
            assert {name.partition(":")[0] for name in names} <= kept


@pytest.mark.slow
@pytest.mark.parametrize("selector", NAMES["selectors"])
def test_selectors_controllers_and_operators_by_name(run_small_task, selector):
    has_islands = selector in ("islands", "map_elites")
    controllers = [name for name in NAMES["controllers"] if has_islands or name != "rotation"]
    search = {"name": selector, "controller": controllers, "operators": NAMES["operators"]}
    assert run_small_task({"iterations": 2, "search": search}).evaluated == 2


@pytest.mark.parametrize("strategy", NAMES["beam strategies"])
def test_beam_strategies_by_name(strategy):
    assert api.SearchSettings(beam_selection_strategy=strategy).beam_selection_strategy == strategy


@pytest.mark.slow
def test_players_by_name_file_and_run(tmp_path, monkeypatch):
    shutil.copytree(RELEASE_1 / "run", tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    players = [*NAMES["players"], "run/best.py", "run", "run@2"]
    rows = arena.tournament(players, games=2, clock_ms=100, workers=1)
    assert {row.name for row in rows} == {*NAMES["players"], "run/best.py", "run@6", "run@2"}


@pytest.mark.slow
def test_chess_players_by_name():
    rows = arena.tournament(NAMES["chess players"], game="chess", games=2, workers=1)
    assert {row.name for row in rows} == set(NAMES["chess players"])


@pytest.mark.parametrize("player", NAMES["outside players"])
def test_outside_players_by_name(player):
    """No engine is started: each is refused, as missing or as unable to play on 6x6, but not as an unknown name."""

    def refusal(name):
        with pytest.raises(api.UserError) as refused:
            arena.match(name, "random", size=6)
        return str(refused.value).replace(name, "PLAYER", 1)

    assert refusal(player) != refusal("unknown:1")


def test_a_users_templates_get_their_variables_and_filters(run_small_task, tmp_path, model):
    """A template that names a missing variable or filter stops the run."""
    (folder := tmp_path / "templates").mkdir()
    for template, variables in LATEST["template variables"].items():
        lines = [f"my own {template}"]
        lines += ["{{ " + name + " }}" for name in [*variables, *NAMES["template globals"]]]
        lines += ["{{ '" + name + "' is filter or missing_filter }}" for name in NAMES["template filters"]]
        (folder / template).write_text("\n".join(lines))
    model.reply_with("No code, so a repair is asked for.", *(rewrite(f"x = {x}") for x in range(2, 9)))
    prompt = {"templates": str(folder), "advice_every": 1}
    mock = {"names": "mock", "base_url": model.url, "concurrency": 1}
    run_small_task({"iterations": 4, "prompt": prompt, "model": mock})
    sent = "\n".join(message["content"] for request in model.requests for message in request["messages"])
    for template in LATEST["template variables"]:
        assert f"my own {template}" in sent


def test_a_users_macros_replace_the_built_in_ones(run_small_task, tmp_path, model):
    (folder := tmp_path / "templates").mkdir()
    parameters = {"imperatives.jinja": "", "variations.jinja": "parent, inspirations"}
    for template, macros in LATEST["template macros"].items():
        body = f"my own {template}"
        lines = [f"{{% macro {name}({parameters[template]}) %}}{body}{{% endmacro %}}" for name in macros]
        (folder / template).write_text("\n".join(lines))
    model.reply_with(*(rewrite(f"x = {x}") for x in range(2, 9)))
    mock = {"names": "mock", "base_url": model.url, "concurrency": 1}
    run_small_task({"iterations": 4, "prompt": {"templates": str(folder), "edits": "rewrite"}, "model": mock})
    for template in LATEST["template macros"]:
        assert f"my own {template}" in "\n".join(model.prompts)


# The checks themselves


def original(task, out=None, *, seed=0): ...


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda task, out=None, more=1, *, seed=0, extra=None: None, []),
        (lambda task, out=None, seed=0: None, []),
        (lambda task, folder=None, *, seed=0: None, ["the parameter out is gone"]),
        (lambda task, out=None, *, seed=0, game: None, ["the new parameter game has no default"]),
        (lambda task, more=1, out=None, *, seed=0: None, ["the parameter out has moved"]),
        (lambda task, *, out=None, seed=0: None, ["the parameter out has moved"]),
        (lambda task, /, out=None, *, seed=0: None, ["the parameter task can no longer be given by name"]),
        (lambda task, out, *, seed=0: None, ["the parameter out has lost its default"]),
        (lambda task, out=None, *, seed=1: None, ["the default of seed was 0 and is now 1"]),
    ],
)
def test_the_check_of_a_signature(changed, breaks):
    assert describe.python_breaks(describe.describe_object(original), describe.describe_object(changed)) == breaks


@pytest.mark.parametrize("name", ["evolve.api.export", "evolve.api.Sandbox"])
def test_the_check_finds_a_removed_name(monkeypatch, name):
    monkeypatch.delattr(name)
    assert describe.python_breaks(LATEST["python"][name], describe.describe_name(name)) == ["it is gone"]


def test_the_check_finds_a_removed_method(monkeypatch):
    monkeypatch.delattr(api.Task, "milestone")
    assert describe.describe_name("evolve.api.Task.milestone") is None


def test_the_check_finds_a_new_abstract_method(monkeypatch):
    monkeypatch.setattr(api.Task, "__abstractmethods__", api.Task.__abstractmethods__ | {"rules"})
    breaks = describe.python_breaks(LATEST["python"]["evolve.api.Task"], describe.describe_name("evolve.api.Task"))
    assert breaks == ["subclasses must now define rules"]


@pytest.mark.parametrize(
    ("parameters", "breaks"),
    [
        ([click.Option(["--seed", "--random-seed"], default=0), click.Option(["--more"])], []),
        ([click.Option(["--random-seed"], default=0)], ["play --seed is gone"]),
        ([click.Option(["--seed"], default=1)], ["the default of play --seed was 0 and is now 1"]),
        ([click.Option(["--seed"], default=0), click.Argument(["game"])], ["play 1 is now required"]),
    ],
)
def test_the_check_of_a_command(parameters, breaks):
    old = describe.describe_command("play", click.Command("play", params=[click.Option(["--seed"], default=0)]))
    new = describe.describe_command("play", click.Command("play", params=parameters))
    assert describe.command_breaks(old, new) == breaks
