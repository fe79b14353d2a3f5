import asyncio
import csv
import json
import os
import random
import shutil
from statistics import fmean
from types import SimpleNamespace

import pytest
import yaml

from arena.games.othello.tasks.othello import OthelloSettings, OthelloTask
from arena.judging import ladder
from arena.stats import elo
from evolve import api
from evolve.errors import UserError
from evolve.propose.genetic.mutation import mutate
from evolve.source.marks import Genome
from evolve.storage.run import Run, lock
from evolve.study import plots, tables
from evolve.study.plan import read_study
from evolve.study.results import Point
from evolve.study.summary import Summary, estimate, summarise
from tests.games import OTHELLO
from tests.helpers import ROOT, command, command_json, rewrite, task_folder

START = "x = 50  # tune 1..1000\n"


@pytest.fixture
def write(tmp_path):
    task_folder(tmp_path / "my task", start=START)

    def write(**changes):
        values = {"task": "my task", "seeds": 1, "settings": {"iterations": 4, "workers": 1}, "arms": {"a": None}}
        text = yaml.safe_dump(values | changes, sort_keys=False)
        path = tmp_path / "study.yaml"
        path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        return path

    return write


def lines(folder):
    return [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]


def summary_of(**ratings):
    def curve(rating):
        return [Point(seconds=n, candidates=n, tokens=n, program=1, rating=r) for n, r in enumerate((0, rating))]

    rows = summarise({arm: dict(enumerate(map(curve, each))) for arm, each in ratings.items()}, {"slow"})
    return Summary("s", "", "score", rows)


def test_ratings_that_differ_only_by_rounding_get_few_decimals(tmp_path):
    tables.write(summary_of(a=[2.635983, 2.635983 + 1e-15]), tmp_path)
    assert "2.64 ± 0.00 " in (tmp_path / "table.md").read_text()


class Impatient(api.Observer):
    def finished(self, program, improved):
        if program.id == 3:
            raise api.Fault("stop")


@pytest.mark.slow
def test_a_study_does_only_what_is_missing_and_never_pools_other_settings(write, tmp_path, monkeypatch):
    monkeypatch.setattr(plots, "write", lambda *_: None)  # slow, and tested below
    out, longer = tmp_path / "out", {"iterations": 5}
    with pytest.raises(api.Fault):
        api.study(write(), out, observer=Impatient())
    with pytest.raises(UserError, match=r"a-seed0 has the arm a with iterations = 4, and now it is 5"):
        api.study(write(), out, settings=longer)
    [row] = api.study(write(), out).arms
    assert row.ratings == {0: api.status(out / "a-seed0").best.score}
    assert [point.candidates for point in row.curve] == [0, 1, 1, 2, 3, 4] and row.curve[0].rating.mean == 50

    shutil.rmtree(out / "a-seed0")
    with (out / "results.jsonl").open("a") as file:
        file.write('{"format": 1, "ar')
    with pytest.raises(UserError, match=r"results.jsonl has the arm a with iterations = 4"):
        api.study(write(), out, settings=longer)
    first, second = api.study(write(seeds=2, arms={"a": None, "../b": {"iterations": 0}}), out).arms
    assert [(line["arm"], line["seed"]) for line in lines(out)] == [("a", 0), ("../b", 0), ("a", 1), ("../b", 1)]
    assert not (out / "a-seed0").exists() and len(list(out.glob("b-*-seed?"))) == 2
    assert second.difference.mean == pytest.approx(50 - first.rating.mean)

    held = lock(out)
    with pytest.raises(UserError, match="another process"):
        api.study(write(), out)
    os.close(held)
    for text, message in (("{}\n", "results.jsonl, line 1 .* delete that line"), ('{"format": 2}\n', "upgrade")):
        (out / "results.jsonl").write_text(text)
        with pytest.raises(UserError, match=message):
            api.study(write(), out)


@pytest.mark.slow
def test_the_command_with_a_stand_in_that_takes_its_time(write, tmp_path):
    file = write(arms={"=$\\oops$|": {"model.names": "stand-in:100", "model.concurrency": 1}})
    [row] = command_json("evolve", "study", file, "--set", "iterations=3", cwd=tmp_path)["arms"]
    out = tmp_path / "runs/studies/study"
    with Run(next(out.glob("*-seed0"))) as run:
        expenses, children = run.store.expenses(), run.store.programs()[1:]
        assert row["seconds"] > sum(expense.completion_tokens for expense in expenses) / 100 > 0.5
        assert "x = 50" in run.store.exchanges(2)[0].prompt.user
    assert children[0].scored and children[0].reasoning.startswith("changed x from 50")
    assert row["stand_in"] and row["candidates"] == 3
    assert 0 == row["curve"][0]["tokens"] < row["curve"][1]["tokens"] < row["tokens"]
    assert {path.stem for path in out.glob("*.png")} == {"final", "seconds", "candidates", "tokens"}
    text = (out / "table.md").read_text()
    assert r"| =\$\\oops\$\| † |" in text and "not a real model" in text
    assert next(csv.DictReader((out / "table.csv").read_text().splitlines()))["arm"] == "'=$\\oops$|"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arm": {}}, r"no setting arm; did you mean arms\?"),
        ({"arms": {}}, "`arms` or a `grid`"),
        ({"task": "absent"}, "must be a folder"),
        ({"seeds": 0}, "seeds cannot be 0"),
        ({"settings": {"model.token_budget": 9}}, "no budget"),
        ({"arms": {"a": None, "b": {"search": {"bandid": False}}}}, "arm b .* did you mean search.bandit"),
        ({"arms": {"a": None, "b": {"search.name": "best"}}}, "arm b .* not one of topk"),
        ({"arms": {"a": {"model.names": "stand-in:0"}}}, "needs a rate"),
        ({"arms": {"a": {"seed": 3}}}, "seed cannot be set"),
        ({"settings": {"iterations": 1, "sandbox": "none"}}, "may not turn the sandbox off"),
        ({"grid": {"sandbox": ["auto", "none"]}}, "may not turn the sandbox off"),
        ({"grid": {f"key{n}": list(range(9)) for n in range(99)}}, "the limit is 64"),
        ({"grid": {"workers": [1, 1]}}, "repeats a value"),
        ({"grid": {"workers": []}}, "grid.workers cannot be"),
        ({"task": "packing", "grid": {"task.n": [5, 6]}}, "cannot be compared"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_made(write, tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        api.study(write(**changes), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_grid_is_crossed_with_the_arms_whose_settings_win(write):
    file = write(arms={"a": None, "b": {"iterations": 9}}, grid={"workers": [1, 2]})
    assert [(a.name, a.settings.iterations, a.settings.workers) for a in read_study(file, {"iterations": 7}).arms] == [
        ("a, workers=1", 7, 1),
        ("a, workers=2", 7, 2),
        ("b, workers=1", 9, 1),
        ("b, workers=2", 9, 2),
    ]


@pytest.mark.parametrize("file", sorted((ROOT / "studies").glob("*.yaml")), ids=lambda file: file.stem)
def test_the_shipped_studies_are_valid(file, tmp_path):
    model = {}
    if file.stem == "prompt-ablations":
        assert "name one with --model" in command("evolve", "study", file, status=2, cwd=tmp_path).stderr
        model = {"model.names": "command:true"}
    arms = read_study(file, model).arms
    assert len({arm.settings.model_dump_json() for arm in arms}) == len(arms) > 1


def test_intervals_are_students_and_differences_are_paired():
    """Student's sleep data: R's `t.test` gives these intervals."""
    one = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    two = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    summary = summary_of(one=one, two=two, few=[None, 1.0], none=[])
    first, second, few, none = summary.arms
    assert list(vars(first.rating).values()) == pytest.approx([0.75, -0.5297804, 2.0297804])
    assert list(vars(second.difference).values()) == pytest.approx([1.58, 0.7001142, 2.4598858])
    assert second.separates and not first.separates and summary_of(two=two, one=one).arms[1].separates
    assert not summary_of(one=one, unpaired=two[::-1]).arms[1].separates
    assert (few.runs, few.unrated, few.difference, few.separates) == (1, 1, estimate([2.6]), False)
    assert none.rating is None and summary.notes == ["Runs left out, because their best program has no rating: 1."]


def test_the_table_and_the_pictures_mark_a_stand_in(tmp_path):
    for name in ("slow", "real"):
        summary = summary_of(base=[1, 2, 3], **{name: [5, 6, 7.5]})
        for figure in (plots.final_ratings(summary, summary.arms), plots.progress(summary, summary.arms, "tokens")):
            assert ("stand-in, not a real model" in figure.get_supxlabel()) == (name == "slow")
    tables.write(summary, tmp_path)
    assert "| real | 3 | 6.17 ± 3.13 | +4.17 ± 0.72 | yes | 1 | 1 | 1 |" in (tmp_path / "table.md").read_text()


def test_the_controls_prompts_tell_nothing_of_earlier_children(lab):
    replies = [rewrite("x = 777", "Sevens."), rewrite("x = -888", "Eights."), rewrite("x = 1 / 0"), rewrite("x = 2")]
    lab.run(replies[0], search__name="independent", prompt__advice_every=1)
    lab.model.reply_with(*replies[1:])
    api.resume(lab.path, iterations=3)
    assert {(child.parent_id, child.inspiration_ids) for child in lab.programs[1:]} == {(1, ())}
    with Run(lab.path) as run:
        assert [expense.purpose for expense in run.store.expenses()] == ["child"] * 4
        last = run.store.exchanges(5)[0].prompt.user
        assert "attempts" not in last and "777" not in last


def test_the_controls_mutants_are_whole_programs():
    task = OthelloTask(OthelloSettings())
    start = api.Program(task.starts()["default"], "start")

    def size(steps):
        children = (mutate(start, [], task.vocabulary, random.Random(n), (), mean_steps=steps) for n in range(30))
        return fmean(len(Genome(child.source, task.vocabulary).terms) for child in children)

    assert size(1) <= 1 and size(100) > 7


def test_a_performance_is_the_most_likely_rating_and_always_finite():
    assert elo.performance([elo.Encounter(100, 75, 100)]) == pytest.approx(290.8485)
    assert elo.performance([elo.Encounter(0, 9, 10), elo.Encounter(600, 1, 10)]) == pytest.approx(300)
    assert elo.performance([elo.Encounter(0, 10, 10)]) == pytest.approx(636.4258)
    assert elo.performance([elo.Encounter(0, 0, 10)]) == pytest.approx(-636.4258)


@pytest.mark.slow
def test_the_ladder_finds_a_yardstick_near_its_own_rating():
    task = OthelloTask(OthelloSettings(ladder_games=50, clock_ms=9999))
    programs = [
        api.Program(source, "start") for source in ("oops(", task.starts()["random"], task.starts()["heuristic"])
    ]

    async def rate(executor):
        return await task.ratings(
            programs, SimpleNamespace(text_of=lambda program: program.source), executor
        ), await ladder.rate_yardsticks(OTHELLO, executor, 25)

    with api.Executor(1) as executor:
        (broken, weak, strong), yardsticks = asyncio.run(rate(executor))
    assert yardsticks["random"] == 0 < yardsticks["heuristic"] < yardsticks["master:1"] < yardsticks["master:4"]
    assert (
        broken is None and weak < yardsticks["master:1"] and strong == pytest.approx(yardsticks["heuristic"], abs=150)
    )
