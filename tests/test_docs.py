"""The manual's code is run, and its links are followed."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from evolve.storage.run import Run
from tests.helpers import ROOT, command, command_json

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```$", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def save_files(page, folder):
    for block in blocks(page, "python|yaml|text|toml"):
        path = folder / block.split("\n")[0].removeprefix("# ")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block)


@pytest.mark.slow
def test_the_page_on_extending(tmp_path):
    save_files("docs/extending.md", tmp_path)
    for line in blocks("docs/extending.md", "sh"):
        status = command_json(*shlex.split(line), cwd=tmp_path)
        assert status["best"]["score"] > status["start"]["score"]
    assert command_json("evolve", "resume", tmp_path / "runs/second", "--iterations", 1)["proposed"] == 41
    with Run(tmp_path / "runs/second") as run:
        children = [program for program in run.store.programs() if program.parent_id]
        assert run.store.exchanges(2)[0].prompt.system == "Improve this program."
    assert {child.reasoning for child in children} == {"A guess."}
    assert {child.parent_id for child in children if "controller" in child.draws} == {1}


@pytest.mark.slow
def test_the_short_guide_to_a_project(tmp_path):
    new, *lines = blocks("docs/guides.md", "sh")[1].splitlines()
    command(*shlex.split(new), cwd=tmp_path)
    first, status, rows = (command_json(*shlex.split(line), cwd=tmp_path) for line in lines)
    assert first["score"] == status["start"]["score"] < status["best"]["score"] == rows[0]["score"]


@pytest.mark.slow
def test_the_page_on_learning(tmp_path):
    save_files("docs/learning.md", tmp_path)
    [line] = blocks("docs/learning.md", "sh")
    status = command_json(*shlex.split(line), cwd=tmp_path)
    assert status["failed"] == 0 and status["best"]["score"] > status["start"]["score"]


@pytest.mark.slow
def test_the_guide_to_ones_own_project(tmp_path):
    save_files("docs/projects.md", tmp_path)
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(ROOT / ".venv/wheels"), "XDG_CACHE_HOME": str(tmp_path)}
    lines = blocks("docs/projects.md", "sh")[0].splitlines()
    first, status, rows = (command_json(*shlex.split(line), cwd=tmp_path, env=os.environ | offline) for line in lines)
    assert first["score"] > 0 and first["metrics"]["measurements"] == 8
    assert status["failed"] == 0 and status["best"]["holdout"]["score"] > 0 and status["front"]
    assert len(rows) == 5 and (tmp_path / "runs/words/best/counter/split.py").exists()
    printed = subprocess.check_output([sys.executable, "notebook.py"], cwd=tmp_path, text=True)
    assert 2 < float(re.search(r"weight = ([\d.]+)", printed)[1]) < 4


@pytest.mark.slow
def test_the_page_on_a_new_game(tmp_path):
    save_files("docs/new-game.md", tmp_path)
    offline = ["--no-index", "--find-links", ROOT / ".venv/wheels", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *offline, tmp_path / "connect4"], check=True)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": f"{tmp_path / 'site'}:{os.environ['PYTHONPATH']}"}}
    lines = blocks("docs/new-game.md", "sh")[0].splitlines()
    baselines, status, evolved = (command_json(*shlex.split(line), **options) for line in lines)
    assert baselines["wins"] > baselines["losses"] and set(baselines["reasons"]) <= {"four", "full"}
    assert status["best"]["score"] > status["start"]["score"] and evolved["wins"] > 15
    assert "TrueSkill at Connect Four" in (tmp_path / "runs/connect4/report.html").read_text()
    assert len(command("arena", "convert", "games.jsonl", "--to", "moves", **options).stdout.splitlines()) == 20


@pytest.mark.slow
def test_the_readmes_program_beats_greedy(tmp_path):
    save_files("README.md", tmp_path)
    assert re.search(r"Elo \+", command("arena", "match", "corners.py", "greedy", cwd=tmp_path).stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
