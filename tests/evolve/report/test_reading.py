"""The report as it is read: by address, while it changes, on a phone, by keyboard, and beside another."""

import json
import os
import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from arena.play.records import Game, Side
from evolve import api
from evolve.config.settings import load_settings
from evolve.records import Completion, Exchange, Program, Prompt, Result
from evolve.report.build import write_report
from evolve.storage.run import Run
from tests.arena.viewer.test_viewer_records import BLACK_MUST_PASS, WIPEOUT
from tests.browser import SCREENS, opened
from tests.evolve.report.test_report import HOSTILE, SHOWN, in_browser, ok, stored
from tests.helpers import command, command_json, eventually
from tests.services import VARIABLE

pytestmark = in_browser
LONG = "\n".join(f"line_{number} = {number}" for number in range(120))
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param


def new_run(path, task="gone"):
    return Run.create(path, load_settings({"task": {"name": task}}))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """#1 has 60 children, #2 to #61, of which the last is best. Below that, #62 is the best of all and #63 failed."""
    with new_run(tmp_path_factory.mktemp("run")) as run:
        run.store.add([ok(LONG, 0)], 0)
        run.store.add([ok(f"{LONG}\nx = {n}", n, 1, reasoning="Why.\n\n" * 40) for n in range(2, 62)], 60)
        reasoning = f"## Plan\n- use **corners**\n\n![a](http://a.invalid/a.png) [b](javascript:alert(1)) {HOSTILE}"
        best = Program(f"{LONG}\nneedle(1)", "model", reasoning, 61, result=Result("ok", 99, feedback="a Walrus"))
        run.store.add([best], 120, Exchange("m", Prompt("", "ask"), Completion("an okapi")))
        run.store.add([Program("x", "model", parent_id=62, result=Result.failure("error", "a tapir"))], 180)
        run.store.add_result(62, Result("ok", 77, message="fresh cases"), 200, holdout=True)
    return api.report(run.path)


def shows(page, number):
    expect(page.locator("#facts h2").first).to_contain_text(f"#{number} ")


def test_every_view_has_an_address_and_back_works(report, screen):
    with opened(report, screen, "#program=61&tab=code") as page:
        shows(page, 61)
        expect(page.locator("#facts h2")).to_be_in_viewport()
        page.click("#to-parent")
        expect(page.locator("#facts a").first).to_have_attribute("href", "#program=61")
        page.click("text=Prompt and reply")
        page.click("nav >> text=Origins")
        page.reload()
        shows(page, 1)
        expect(page.locator("#tabs [aria-pressed=true]")).to_have_text("Prompt and reply")
        for _ in range(3):
            page.go_back()
        shows(page, 61)
        expect(page.locator("#tabs [aria-pressed=true]")).to_have_text("Code")
        page.goto(
            f"{report.as_uri()}#program=<b>9&tab=x&axis=y&sort=constructor&colouring=constructor&view=1_a&time=-3"
        )
        expect(page.locator("#facts")).to_contain_text("no program #<b>9")
        expect(page.locator("#tree")).to_have_attribute("data-shown", "63")


def test_the_details_label_scores_render_markdown_and_begin_at_their_top(report, screen):
    with opened(report, screen) as page:
        facts = page.locator("#facts")
        expect(facts).to_contain_text(re.compile(r"#62 99 .*score in selection.*Held out77 fresh cases"))
        expect(page.locator(".markdown li strong")).to_have_text("corners")
        expect(page.locator(".markdown")).to_contain_text(SHOWN)
        assert not page.locator(".markdown :is(a, img, script)").count()
        page.click("#to-parent")
        facts.locator("a", has_text="#1").click()  # which is far down the pane
        shows(page, 1)
        assert facts.evaluate("pane => pane.scrollTop") == 0
        expect(page.locator("#facts h2")).to_be_in_viewport()
        expect(facts.locator("a")).to_have_text([f"#{number}" for number in range(61, 1, -1)])


def test_the_search_covers_every_text_and_marks_what_it_finds(report, screen):
    with opened(report, screen) as page:
        for words, number in [("walrus", 62), ("TAPIR", 63), ("okapi", 62), ("needle(1)", 62)]:
            page.fill("#search", "")
            expect(page.locator("#found")).to_be_empty()
            page.fill("#search", words)
            expect(page.locator("#programs a")).to_have_text([f"#{number}"])
            page.press("#search", "Enter")
            expect(page.locator("#found")).to_have_text("1 found; this is number 1")
            marked = "[...CSS.highlights.get('found')].map((range) => String(range).toLowerCase())"
            eventually(lambda words=words, marked=marked: page.evaluate(marked) == [words.lower()])
        assert page.locator("#text").evaluate("pane => pane.scrollTop") > 0


def test_the_keyboard_alone_sorts_the_table_walks_the_tree_and_plays_its_growth(report, screen):
    with opened(report, screen) as page:
        expect(page.locator("#programs a").first).to_have_text("#62")
        page.press("#programs th >> text=children", "Enter")
        expect(page.locator("#programs a").first).to_have_text("#1")
        page.press("#programs", "End")
        expect(page.locator("#programs [aria-selected=true] a")).to_have_text("#63")
        for key, number in [("Left", 62), ("Left", 61), ("Down", 60), ("Left", 1), ("Right", 61)]:
            page.press("#tree", f"Arrow{key}")
            shows(page, number)
        page.press("#time", "Home")
        expect(page.locator("#tree")).to_have_attribute("data-shown", "1")
        page.fill("#time", "58")
        page.press("#grow", "Enter")
        expect(page.locator("#tree")).to_have_attribute("data-shown", "63")
        expect(page.locator("#grow")).to_have_text("Play its growth")


def test_the_wheel_scrolls_the_page_and_fingers_zoom_the_tree(report):
    with opened(report) as page:
        page.hover("#tree")
        before = page.evaluate("scrollY")
        page.mouse.wheel(0, 200)
        eventually(lambda: page.evaluate("scrollY") > before)
        assert "view" not in page.url
    with opened(report, "phone") as page:
        page.locator("#tree").scroll_into_view_if_needed()
        box, touch = page.locator("#tree").bounding_box(), page.context.new_cdp_session(page)
        for kind, reach in [("touchStart", 10), *(("touchMove", reach) for reach in range(20, 160, 20))]:
            points = [{"x": 195 + side * reach, "y": box["y"] + 150} for side in (-1, 1)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(page.locator("#tree")).not_to_have_attribute("data-shown", "63")
        page.tap("#fit")
        expect(page.locator("#tree")).to_have_attribute("data-shown", "63")


def test_a_live_page_updates_in_place_and_says_when_it_last_did(tmp_path, screen):
    path = tmp_path / "report.html"
    with new_run(tmp_path) as run:
        write_report(run, path, rewritten_every=1)
        with opened(path, screen) as page:
            expect(page.locator("#updated")).to_contain_text("Running. Updated at")
            run.store.add([ok(LONG, 1)], 1)
            write_report(run, path, rewritten_every=1)
            shows(page, 1)
            (page.tap if screen == "phone" else page.click)("#text")
            page.evaluate("window.isTheSame = true; text.scrollTop = 300; text.focus()")
            place = "[window.isTheSame, text.scrollTop, document.activeElement.id, text.getBoundingClientRect().top]"
            before = page.evaluate(place)
            run.store.add([ok("x", 2, 1), Program("", "model", result=Result.failure("error", "no"))], 2)
            write_report(run, path, rewritten_every=1)
            expect(page.locator("#origins .author a")).to_have_text("#2")
            expect(page.locator("#failures")).to_contain_text("no")
            expect(page.locator(".tiles")).to_contain_text("#2")
            shows(page, 1)
            assert page.evaluate(place) == pytest.approx(before, abs=1)
            page.evaluate("{ const now = Date.now; Date.now = () => now() + 60_000 }")
            expect(page.locator("#updated")).to_contain_text("No update since")
            write_report(run, path)
            expect(page.locator("#updated")).to_contain_text("No more updates")


def test_a_partial_cost_says_so_and_a_scrolled_table_keeps_its_names(tmp_path, screen):
    with new_run(tmp_path) as run:
        for model, cost in [("priced", 0.5), ("local", None)]:
            run.store.add([ok("x", 1)], 1, Exchange(model, Prompt("", ""), Completion("", 10**9, 10**9), cost=cost))
    with opened(api.report(tmp_path), screen) as page:
        expect(page.locator(".tiles")).to_contain_text("at least 0.5000 USD, with no price for local")
        page.locator("#tokens-section td").last.scroll_into_view_if_needed()
        expect(page.locator("#tokens-section >> text=priced")).to_be_in_viewport(ratio=1)


def test_a_failed_or_rejected_case_stays_in_the_picture(tmp_path, screen):
    results = [Result("ok", n, {"case_scores": [5, 0, 7 + n], "rejected": 1}) for n in (1, 2)]
    with new_run(tmp_path, "ale:ahc039") as run:
        run.store.add([Program("", "start", result=results[0]), Program("a", "model", result=results[1])], 1)
        run.store.add_result(1, results[0], 2, holdout=True)
        run.store.add_result(2, Result.failure("timeout", "case 9: too slow"), 2, holdout=True)
    with opened(api.report(tmp_path), screen) as page:
        expect(page.locator("#cases-section")).to_contain_text("#2 failed when held out: case 9: too slow")
        assert [page.locator(f"#cases-section {each}").count() for each in ("circle", ".rejected")] == [4, 2]


@pytest.fixture(scope="module")
def games_report(tmp_path_factory):
    sides = Side("candidate", "", 0, ""), Side("greedy", "", 0, "")
    won = Game(*sides, 8, 100, 0, WIPEOUT[:4], WIPEOUT, "black", "two_passes", 64)
    crashed = replace(sides[0], detail=f"ZeroDivisionError {SHOWN}")
    lost = Game(crashed, sides[1], 8, 100, 0, "", f"{BLACK_MUST_PASS}e3", "white", "illegal_limit", -64)
    result = Result("ok", 1, attachments={"games": [lost.to_json(), won.to_json()]})
    return api.report(
        stored(tmp_path_factory.mktemp("run"), Program("x", "start", result=result), ok("y", 0, 1), task="othello")
    )


def test_the_replay_explains_a_game_and_copies_its_moves(games_report, screen):
    with opened(games_report, screen, "#section=games&game=2&move=8") as page:
        expect(page.locator(".turn")).to_contain_text("Black has no move, and passes. White to move.")
        expect(page.locator(".turn")).to_be_in_viewport()
        expect(page.locator(".moves span")).to_have_text("pass")
        expect(page.locator(".ending")).to_contain_text(f"Black gave no legal move: ZeroDivisionError {SHOWN}")
        page.select_option("#replay select", index=0)
        expect(page.locator(".ending")).to_contain_text(re.compile("13.0. Neither side.*empty squares.*by 64.*first 2"))
        page.fill("#replay [type=range]", "1")
        expect(page.locator(".turn")).to_contain_text("White to move, in the forced opening")
        heights = [float(point.split(",")[1]) for point in page.get_attribute("polyline", "points").split()]
        assert len(heights) == 10 and heights[-1] < 3 < 30 < heights[0]
        page.press("text=Copy the moves", "Enter")
        page.press("#search", "Control+v")
        expect(page.locator("#search")).to_have_value(WIPEOUT)
        page.go_back()
        expect(page.locator(".turn")).to_contain_text("passes")


def test_runs_are_laid_side_by_side(tmp_path, screen):
    for name, seed, line in [("a", 1, "x = 1"), ("<b>", 2, HOSTILE)]:
        with Run.create(tmp_path / name, load_settings({"task": {"name": "gone"}, "seed": seed})) as run:
            run.store.add([ok(LONG, 0)], 0)
            run.store.add(
                [ok(f"{LONG}\n{line}", seed, 1)], 60, Exchange("m", Prompt("", ""), Completion("", 9, 9), cost=2)
            )
    stored(tmp_path / "empty", seed=1)
    assert command_json("evolve", "report", "a", "<b>", "empty", cwd=tmp_path) == {"report": "comparison.html"}
    with opened(tmp_path / "comparison.html", screen) as page:
        expect(page.locator(".curve")).to_have_count(6)
        expect(page.locator("#by-cost-section")).to_contain_text("USD")
        expect(page.locator("#settings td")).to_have_text(["seed", "1", "2", "1"])
        expect(page.locator(".removed code")).to_have_text("x = 1")
        expect(page.locator(".added code")).to_contain_text(SHOWN)
    assert "two different runs" in command("evolve", "report", "a", "./a", cwd=tmp_path, status=2).stderr


@pytest.mark.slow
@pytest.mark.skipif(not FIREFOX and VARIABLE not in os.environ, reason="Firefox is not installed")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_main_paths_work_in_firefox(games_report, tmp_path):
    from marionette_driver.marionette import Marionette

    offline = {"network.dns.forceResolve": "127.0.0.1"}
    firefox = Marionette(
        bin=FIREFOX, headless=True, port=0, prefs=offline, workspace=str(tmp_path), gecko_log=str(tmp_path)
    )

    def find(selector):
        return firefox.find_element("css selector", selector)

    def says(selector, words):
        eventually(
            lambda: (
                words
                in firefox.execute_script(f"return document.querySelector({json.dumps(selector)})?.textContent ?? ''")
            )
        )

    try:
        firefox.start_session()
        path = shutil.copytree(games_report.parent, tmp_path / "run")
        with Run(path, write=True) as run:
            write_report(run, path / "report.html", rewritten_every=1)
            firefox.navigate(f"{(path / 'report.html').as_uri()}#program=2&game=2&move=8")
            says("#facts h2", "#2 ")
            says(".turn", "passes")
            find("#to-parent").click()
            says("#facts h2", "#1 ")
            firefox.go_back()
            says("#facts h2", "#2 ")
            find("#search").send_keys("zebra")
            says("#found", "0 found")
            run.store.add([ok("z", 0.5, 1, reasoning="A **zebra**.")], 2)
            write_report(run, path / "report.html", rewritten_every=1)
        says("#found", "1 found")
        find("#programs a").click()
        says(".markdown strong", "zebra")
        eventually(lambda: find("#tree").get_attribute("data-shown") == "3")
    finally:
        firefox.cleanup()
