import json
import os
import re
import signal
import subprocess
import threading

import pytest
from playwright.sync_api import expect

from evolve import api
from evolve.config.settings import load_settings
from evolve.records import Completion, Exchange, Program, Prompt, Result
from evolve.report import archive, build, payoff
from evolve.report.origins import origins
from evolve.search.history import History
from evolve.source.languages import PYTHON
from evolve.storage.run import Run
from othello.notation import parse_moves
from othello.position import Position
from tests.browser import CHROMIUM, opened
from tests.helpers import argv, command, command_json, eventually, rewrite
from tests.perf.report import simulate

HOSTILE = "</script><img src=x onerror=alert(1)><!--<script> [bold red]{{7*7}} \x1b[2J"
SHOWN = HOSTILE.partition("\x1b")[0]

in_browser = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=30_000)


def stored(path, *programs, task="gone", **settings):
    with Run.create(path, load_settings({"task": {"name": task}, **settings})) as run:
        run.store.add(programs, 1) if programs else None
    return path


def ok(source, score, parent=None, **fields):
    return Program(source, "model" if parent else "start", parent_id=parent, result=Result("ok", score), **fields)


def history_of(*programs):
    history = History(PYTHON)
    for number, program in enumerate(programs, 1):
        history.add(Program(**vars(program) | {"id": number}))
    return history


def test_each_line_is_credited_to_the_ancestor_that_last_wrote_it():
    sources = ["a\nb\nc\nd\n", "a\nB\nc\nd\ne\n", "a\nB\nd\ne\n", "a\nB\nc\nd\ne\n"]
    assert origins([ok(source, 0) for source in sources]) == [(0, 1), (1, 1), (3, 1), (0, 1), (1, 1)]


def test_repeated_lines_of_a_long_program_keep_their_author():
    first = [line for number in range(150) for line in (f"x = {number}", "pass")]
    second = [line.replace("x", "y") for line in first]
    assert origins([ok("\n".join(lines), 0) for lines in (first, second)]) == [(1, 1), (0, 1)] * 150


def test_rates_count_failures_as_tries_and_have_wilsons_interval():
    failed = Program("", "model", parent_id=1, draws={"edit": "diff"}, result=Result.failure("error", "no"))
    children = [ok("", score, 1, draws={"edit": edit}) for score, edit in [(2, "diff"), (1, "diff"), (3, "rewrite")]]
    rates = payoff.rates(history_of(ok("", 1), failed, *children))
    assert [rate[:3] for rate in rates["edit"]] == [("rewrite", 1, 1), ("diff", 1, 3)]
    assert payoff.wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998), table II
    assert payoff.wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_failures_that_differ_in_particulars_are_one_cause_and_none_goes_uncounted():
    messages = [f"NameError: name '{name}' at line {line}" for name, line in [("a", 3), ("bc", 41)]]
    messages += [f"cause {letter}" for letter in "abcdefghijklmno"]
    causes = payoff.causes(history_of(*(Program("", "model", result=Result.failure("error", m)) for m in messages)))
    assert causes[0] == ("error", "NameError: name … at line …", [1, 2])
    assert sorted(number for cause in causes for number in cause.ids) == list(range(1, 18))


@in_browser
def test_a_models_run_can_be_explored_and_its_text_is_escaped(lab):
    lab.run(rewrite(f"x = 5\ny = {HOSTILE!r}", f"Five. {HOSTILE}"), prompt__repair=False, model__prices={"m": [1, 2]})
    lab.step(rewrite(f"raise ValueError({HOSTILE!r})"), rewrite(f"x = 7\ny = {HOSTILE!r}\nz = 0", "Seven."))
    with opened(lab.path / "report.html") as page:
        expect(page.locator("#facts h2")).to_have_text("#4 7 +2")
        expect(page.locator("#text .removed code")).to_have_text(["x = 5"])
        expect(page.locator("#text .added code")).to_have_text(["x = 7", "z = 0"])
        expect(page.locator("#origins .author a")).to_have_text(["#4", "#2", "#4"])
        expect(page.locator("#origins .string")).to_contain_text(SHOWN)
        page.click("#origins >> text=#2")
        expect(page.locator("#facts")).to_contain_text(f"Five. {SHOWN}\\u001b[2J")
        page.click("text=Prompt and reply")
        expect(page.locator("#text pre").first).to_contain_text("x = 1")
        expect(page.locator("#text pre").last).to_contain_text(f"Five. {SHOWN}")
        page.click("#failures a")
        expect(page.locator("#facts")).to_contain_text(f"ValueError: {SHOWN}")
        page.click("#axes >> text=Tokens")
        expect(page.locator("#axes [aria-pressed=true]")).to_have_text("Tokens")
        expect(page.locator(".tiles")).to_contain_text(f"{api.status(lab.path).tokens:,}")
        assert not page.locator("img").count()


@in_browser
def test_the_tree_zooms_pans_searches_and_takes_clicks(tmp_path):
    simulate(tmp_path / "run", 250)
    with Run(tmp_path / "run") as run:
        best, failed = run.status().best.id, run.status().failed
    with opened(api.report(tmp_path / "run")) as page:
        tree, heading = page.locator("#tree"), page.locator("#facts h2")
        expect(tree).to_have_attribute("data-shown", "251")
        page.fill("#search", "zerodivision")
        expect(page.locator("#found")).to_contain_text(f"{failed} found")
        page.fill("#search", "#17")
        expect(page.locator("#found")).to_have_text(re.compile("^1 found"))
        page.press("#search", "Enter")  # which puts it in the middle
        expect(heading).to_contain_text("#17 ")
        tree.hover()
        page.keyboard.down("Control")
        for _ in range(4):
            page.mouse.wheel(0, -100)
        page.keyboard.up("Control")
        expect(tree).not_to_have_attribute("data-shown", "251")
        page.click("#fit")
        expect(tree).to_have_attribute("data-shown", "251")
        page.click("#to-best")
        box = tree.bounding_box()
        x, y = box["width"] / 2, box["height"] / 2
        page.click("#programs a")
        expect(heading).to_contain_text("#17")
        page.click("#to-best")
        tree.drag_to(tree, source_position={"x": x, "y": y}, target_position={"x": x - 200, "y": y + 50})
        page.fill("#search", "")
        page.evaluate("new Promise(requestAnimationFrame)")
        tree.hover(position={"x": x - 200, "y": y + 50})
        expect(page.locator("#tip")).to_contain_text(f"#{best} ")
        page.select_option("#colouring", "island")
        expect(page.locator("#legend span")).to_have_text(["0", "1", "2", "3"])


@in_browser
def test_a_click_in_the_tree_shows_that_program(tmp_path):
    path = stored(tmp_path / "run", ok("a = 1", 1), ok("a = 2", 2, 1), ok("a = 3", 3, 2))
    with opened(api.report(path)) as page:
        expect(page.locator("#tree")).to_have_attribute("data-shown", "3")
        page.click("#tree")  # the middle of a chain of three
        expect(page.locator("#facts h2")).to_have_text("#2 2 +1")
        page.click("#tabs >> text=Code")
        expect(page.locator("#text code")).to_have_text(["a = 2"])


@in_browser
def test_an_othello_run_shows_its_stages_its_leaderboard_and_games(tmp_path):
    settings = {"iterations": 0, "workers": 1, "starts": "heuristic", "task.games": 4, "task.final_games": 2}
    path = tmp_path / "<b>run"
    api.run("othello", path, settings=settings | {"task.stages": "random,greedy"})
    game = json.loads((path / "games.jsonl").read_text().splitlines()[0])
    moves = parse_moves(game["moves"])
    with opened(path / "report.html") as page:
        expect(page.locator("table.leaderboard").first).to_contain_text("<b>run@1")
        page.select_option("#replay select", index=2)
        page.locator(".moves a").nth(len(moves) - 2).click()
        page.click("#replay >> text=Next")
        expect(page.locator(".side b")).to_have_text([str(discs.bit_count()) for discs in Position.after(moves).discs])
        page.fill("#replay [type=range]", "1")
        expect(page.locator(".disc.X")).to_have_count(4)
        page.click("#replay >> text=Play")
        expect(page.locator(".disc.X, .disc.O")).not_to_have_count(5)
    moved = path.rename(tmp_path / "moved")
    assert api.report(moved).read_text().count("<option>") == 2 + 2 * 2
    (moved / "games.jsonl").write_text("nonsense\n")
    assert "line 1 is not JSON" in api.report(moved).read_text()


def test_the_points_where_stages_were_passed_are_marked(tmp_path):
    results = [Result("ok", passed, {"stages_passed": int(passed)}) for passed in (0.2, 0.5, 2.1, 3.0)]
    programs = [Program("", "mutation", parent_id=n or None, result=result) for n, result in enumerate(results)]
    with Run.create(tmp_path, load_settings({"task": {"name": "othello", "stages": ["a", "b", "c"]}})) as run:
        run.store.add(programs, 1)
    assert '"milestones": [[3, "beat a, b"], [4, "beat c"]]' in api.report(tmp_path).read_text()


@pytest.mark.parametrize(
    ("task", "result", "drawn", "count"),
    [
        ("packing", Result("ok", 1, attachments={"circles": [[0.2, 0.2, 0.2], [0.7, 0.7, 0.3]]}), "svg circle", 2),
        ("ale:ahc039", Result("ok", 1, {"case_scores": [5, 9, 7]}), "svg circle", 3),
        ("trimul", Result("ok", 1, {"judge": "timed"}, attachments={"micros": {"N=1": 2.5, "N=2": 9}}), ".bar", 2),
    ],
)
@in_browser
def test_each_benchmark_draws_its_own_picture(tmp_path, task, result, drawn, count):
    with opened(api.report(stored(tmp_path, Program("", "start", result=result), task=task))) as page:
        expect(page.locator(drawn)).to_have_count(count)


@pytest.mark.parametrize(
    ("programs", "words"),
    [
        ([], "Nothing yet"),
        ([Program("x = 1", "start")], "#1 waiting"),
        ([Program("", "model", result=Result.failure("invalid", HOSTILE))] * 3, "#1 invalid"),
    ],
)
@in_browser
def test_a_run_with_no_score_gives_a_sensible_page(tmp_path, programs, words):
    with opened(api.report(stored(tmp_path, *programs, task="othello", model={"names": [SHOWN]}))) as page:
        expect(page.locator("main")).to_contain_text(words)
        expect(page.locator("header")).to_contain_text(SHOWN)
        expect(page.locator(".tiles")).to_contain_text("No program has a score")


@in_browser
def test_past_its_budget_the_page_keeps_the_prompts_of_the_ancestry(tmp_path, monkeypatch):
    with Run.create(tmp_path, load_settings({"task": {"name": "gone"}})) as run:
        run.store.add([ok("", 0)], 0)
        for score in (9, 1, 2):
            run.store.add(
                [ok("x", score, 1)], 1, Exchange("m", Prompt("", os.urandom(3000).hex()), Completion("hello"))
            )
    monkeypatch.setattr(archive, "CHUNK", 2)
    monkeypatch.setattr(archive, "BUDGET", 2000)
    with opened(api.report(tmp_path)) as page:
        page.click("text=Prompt and reply")
        expect(page.locator("#text")).to_contain_text("hello")
        page.fill("#search", "#4")
        expect(page.locator("#found")).to_contain_text("1 found")
        page.press("#search", "Enter")
        expect(page.locator("#text")).to_contain_text("Left out")


def test_watching_keeps_the_page_current_and_ends_with_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "_WATCH_SECONDS", 0.01)
    watcher, page = (
        threading.Thread(target=api.report, args=[tmp_path], kwargs={"watch": True}),
        tmp_path / "report.html",
    )
    with Run.create(tmp_path, load_settings({"task": {"name": "gone"}})) as run:
        watcher.start()
        eventually(page.exists)
        run.store.add([ok("", 12.5)], 1)
        eventually(lambda: "12.5000" in (text := page.read_text()) and "data-interval=" in text)
    watcher.join()
    assert "data-interval=" not in page.read_text()


def test_an_interrupted_run_leaves_its_report(lab):
    lab.run()
    (lab.path / "report.html").unlink()
    inbox = lab.path.parent / "inbox"
    arguments = argv("evolve", "resume", lab.path, "--iterations", 1, "--set", f"model.names=inbox:{inbox}")
    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as process:
        eventually(lambda: list(inbox.glob("*.prompt.md")))
        process.send_signal(signal.SIGINT)
    assert "1.0000" in (lab.path / "report.html").read_text()


@pytest.mark.slow
def test_the_command_finds_the_latest_run_and_writes_only_html(tmp_path):
    assert "no run under runs/" in command("evolve", "report", cwd=tmp_path, status=2).stderr
    os.utime(stored(tmp_path / "runs/z-old") / "settings.yaml", (0, 0))
    stored(tmp_path / "runs/new", ok("", 1))
    assert command_json("evolve", "report", cwd=tmp_path) == {"report": "runs/new/report.html"}
    assert ".html" in command("evolve", "report", "--out", "runs/new/run.db", cwd=tmp_path, status=2).stderr
    assert (
        "cannot write" in command("evolve", "report", "--out", "runs/new/run.db/a.html", cwd=tmp_path, status=2).stderr
    )
