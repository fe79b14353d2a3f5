"""Coding agents as proposers: scripts of our own, and a real one against a scripted model."""

import json
import os
import re
import subprocess
import textwrap

import pytest

from evolve import api
from evolve.project import files_of
from evolve.storage.run import Run
from tests.browser import CHROMIUM, opened
from tests.helpers import ROOT, argv, eventually, leftovers, rewrite, task_folder
from tests.mock_model import MockModel, refusal, stream
from tests.services import VARIABLE

CODEX = ROOT / ".venv/agents/node_modules/.bin"
ASKING = """
    import json, os, subprocess, sys, urllib.request

    def ask(text):
        body = json.dumps({"model": "its-own", "messages": [{"role": "user", "content": text}]}).encode()
        headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
        request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
        return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
"""
WORKING = """
    open("program.py", "w").write(ask(sys.stdin.read()))
    subprocess.run("./evaluate")
    open("summary.txt", "w").write("Took the model's word.")
"""


def script(lab, code):
    (lab.task.parent / "agent.py").write_text(textwrap.dedent(ASKING) + textwrap.dedent(code))
    return f"agent:python {lab.task.parent / 'agent.py'}"


def child_of(lab, agent, **settings):
    """Returns the first child, and its transcript."""
    lab.run(**{"iterations": 1, "model__names": [agent]} | settings)
    with Run(lab.path) as run:
        return lab.programs[1], run.store.exchanges(2)[0].completion.text


def test_an_agent_reads_the_brief_asks_its_model_and_tries_the_evaluator(lab, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    monkeypatch.chdir(lab.task.parent)
    script(lab, WORKING)
    lab.model.reply_with("x = 7\n")
    child, transcript = child_of(lab, "agent:python agent.py", iterations=2, agent__model="chosen")
    assert (child.origin, child.score, child.reasoning) == ("agent", 7, "Took the model's word.")
    assert transcript.startswith("score 7") and "Evaluations left: 4" in transcript
    [request], status = lab.model.requests, api.status(lab.path)
    assert (request["model"], request["authorization"]) == ("chosen", "Bearer dummy-key-123")
    assert "now scores 1" in lab.model.prompts[0] and (status.tokens, status.trials) == (120, 1)


def test_trials_are_limited_and_a_program_that_breaks_a_rule_uses_none(lab):
    edits = "; ".join(f"echo 'x = {value}' > program.py; ./evaluate" for value in ("(", 2, "1 / 0", 4))
    child, transcript = child_of(lab, f"agent:{edits}", iterations=3, agent__trials=2)
    assert re.search("does not parse.*score 2.*ZeroDivisionError.*No evaluations are left", transcript, re.DOTALL)
    assert child.score == 4


MARKED = "# EVOLVE-BLOCK-START\nx = 1\n# EVOLVE-BLOCK-END\ny = 1\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sed -i 's/y = 1/y = 2/' program.py", "outside the EVOLVE-BLOCK"),
        ("rm program.py", "cannot be read"),
        ("printf '\\377' > program.py", "cannot be read"),
        ("echo '# STATE-START' >> program.py", "STATE block"),
        ("echo gave up; exit 3", "changed nothing, and it exited with status 3: gave up"),
        ("kill -9 $PPID", "was killed"),
    ],
)
def test_what_it_leaves_is_held_to_the_rules(lab, line, cause):
    task_folder(lab.task, start=MARKED)
    child, _ = child_of(lab, f"agent:{line}")
    assert child.result.status == "invalid" and cause in child.result.message


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("sed -i s/1/2/ program/a.py; echo z=1 > program/new.py", ["a.py", "fixed.py", "new.py"]),
        ("echo z=1 >> program/fixed.py", "outside the EVOLVE-BLOCK|may not change"),
        ("rm program/fixed.py", "may not change"),
        ("rm program/a.py", "deletes a.py"),
    ],
)
def test_in_a_project_it_may_add_files_and_change_the_marked_ones(lab, line, outcome):
    files = {"initial_program/a_py": MARKED.removesuffix("y = 1\n"), "initial_program/fixed_py": "y = 1\n"}
    lab.task = task_folder(lab.task.with_name("project"), "def evaluate(path): return 1", None, **files)
    child, _ = child_of(lab, f"agent:{line}")
    if isinstance(outcome, list):
        assert child.scored and list(files_of(child.source)) == outcome, child.result.message
    else:
        assert re.search(outcome, child.result.message), child.result.message


def test_the_key_the_held_out_data_the_run_and_other_ports_stay_out_of_reach(lab, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    evaluator = "def evaluate(path): return 1\ndef evaluate_holdout(path): return 1"
    task_folder(lab.task, evaluator, **{"holdout/answers_txt": "dummy answers", "notes_txt": "public notes"})
    paths = [str(path) for path in (lab.task / "notes.txt", lab.task / "holdout/answers.txt", lab.path / "run.db")]
    code = f"""
        print(dict(os.environ))
        for path in {paths}:
            subprocess.run(["cat", path])
        urllib.request.urlopen("{lab.model.url}/chat/completions", b"{{}}")
    """
    _, transcript = child_of(lab, f"{script(lab, code)} '{paths[1]}'", agent__readable=[str(lab.task.parent)])
    assert "public notes" in transcript and transcript.count("Permission denied") == 2 and "URLError" in transcript
    assert not re.search("dummy.(key|answers|secret)", transcript) and not lab.model.requests


@pytest.mark.slow
def test_it_is_bounded_in_time_and_its_work_so_far_is_the_child(lab, own_tmp):
    child, _ = child_of(lab, "agent:echo 'x = 3' > program.py; sleep 999", agent__minutes=0.03)
    assert child.score == 3
    eventually(lambda: not leftovers(own_tmp))


@pytest.mark.parametrize("limit", [{"agent__tokens": 300}, {"model__token_budget": 300}])
def test_it_is_bounded_in_tokens(lab, limit):
    child, _ = child_of(lab, script(lab, "while True: ask('more')"), **limit)
    assert "its tokens were spent" in child.result.message and api.status(lab.path).tokens == 360
    assert len(lab.model.requests) == 3


@pytest.mark.slow
def test_the_runs_time_limit_keeps_the_work_for_the_next_session(lab):
    lab.run()
    api.resume(lab.path, minutes=0.05, settings={"model.names": ["agent:echo 'x = 3' > program.py; sleep 999"]})
    assert api.resume(lab.path, iterations=0).best.score == 3


def test_a_broken_set_up_stops_the_run_and_blames_no_child(lab):
    with pytest.raises(api.Fault, match=r"cannot be run.*no-such-agent"):
        child_of(lab, "agent:no-such-agent --go")
    lab.model.reply_with(refusal(401, "a wrong key"))
    with pytest.raises(api.Fault, match="a wrong key"):
        api.resume(lab.path, settings={"model.names": [script(lab, WORKING)]})
    assert api.status(lab.path).proposed == 0


@pytest.mark.skipif(not CODEX.exists() and VARIABLE not in os.environ, reason="needs `make .venv/agents`")
def test_codex_works_with_the_command_in_the_manual(lab, monkeypatch):
    monkeypatch.setenv("PATH", f"{CODEX}:{os.environ['PATH']}")
    [agent] = re.findall(r"^ *- >-\n((?: +.*\n)+)", (ROOT / "docs/agents.md").read_text(), re.MULTILINE)[:1]

    def answer(request, number):
        arguments = json.dumps({"cmd": "echo 'x = 8' > program.py && ./evaluate", "yield_time_ms": 30_000})
        call = {"type": "function_call", "name": "exec_command", "call_id": "1", "arguments": arguments}
        words = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "All done."}]}
        usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
        return stream(
            {"type": "response.output_item.done", "item": words if number else call},
            {"type": "response.completed", "response": {"id": str(number), "status": "completed", "usage": usage}},
            done=False,
        )

    lab.model.answer = answer
    child, transcript = child_of(lab, " ".join(agent.split()), iterations=2)
    assert child.result.score == 8 and "All done." in transcript, transcript
    first, second = lab.model.requests
    assert "now scores 1" in json.dumps(first["input"]) and "score 8" in json.dumps(second["input"][-1])
    assert api.status(lab.path).tokens == 240


@pytest.mark.skipif(not CHROMIUM and VARIABLE not in os.environ, reason="needs Chromium")
def test_two_providers_an_agent_and_mutation_share_a_run_that_is_killed(lab, own_tmp):
    task_folder(lab.task, start="w = 1  # tune 1..999\nx = w\n")
    with MockModel() as second:
        program = "w = 1  # tune 1..999\nx = w + {}\n".format
        lab.model.answer = lambda request, n: program(n) if request["model"] == "its-own" else rewrite(program(n))
        second.answer = lambda request, n: rewrite(program(n + 0.5))
        names = ["a", f"b@{second.url}", script(lab, WORKING), "mutation"]
        flags = [*(f"--model={name}" for name in names), "--base-url", lab.model.url, "--set=search.bandit=false"]
        line = argv("evolve", "run", lab.task, "--out", lab.path, "--iterations=40", "--workers=1", *flags)
        with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
            eventually(lambda: "its-own" in str(lab.model.requests) and api.status(lab.path).evaluated > 5)
            process.kill()
        eventually(lambda: not leftovers(own_tmp))
        before = [(each.source, each.result) for each in lab.programs if each.result]
        status = api.resume(lab.path)
    assert status.proposed + status.trials == 40
    assert all(kept in [(each.source, each.result) for each in lab.programs] for kept in before)
    assert {child.draws["model"] for child in lab.programs[1:] if child.scored} == set(names)
    by_the_agent = next(child for child in reversed(lab.programs) if child.origin == "agent" and child.scored)
    with opened(lab.path / "report.html") as page:
        paid = page.locator("section, figure", has=page.get_by_text("What paid", exact=True)).last.inner_text()
        assert all(name[:12] in paid for name in names)
        page.fill("#search", f"#{by_the_agent.id}")
        page.wait_for_selector("#found >> text=found")
        page.press("#search", "Enter")
        page.click("text=Prompt and reply")
        page.get_by_text("Transcript of agent:").wait_for()
