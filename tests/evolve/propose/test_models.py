"""Model servers as they really behave, through the real client; and the sources that need no server."""

import itertools
import shlex
import sys
import threading
import time

import pytest

from evolve import api
from evolve.storage.run import Run
from tests.helpers import command, eventually, rewrite
from tests.mock_model import Raw, completion, refusal

GOOD = rewrite("x = 2")


def counting(request, number):
    return rewrite(f"x = {number + 2}")


@pytest.mark.parametrize(
    "fault",
    [
        *(refusal(status, "later") for status in (408, 409, 429, 500)),
        refusal(503, "Loading model"),
        refusal(200, "overloaded"),
        Raw(200, "<html>a proxy</html>", "text/html"),
        Raw(200, '{"choices": [{"mess'),
        Raw(200, '{"choices": []}'),
        None,
    ],
    ids=lambda fault: f"{fault.status} {fault.body[:24]}" if fault else "hang-up",
)
def test_a_passing_fault_is_retried(lab, fault):
    status = lab.run(fault, GOOD, iterations=1)
    assert (status.best.score, status.failed, status.tokens, len(lab.model.requests)) == (2, 0, 120, 2)


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (refusal(401, "Incorrect API key: dummy-key-123"), "refused the key.*\\[key\\]", 1),
        (refusal(404, "no such model"), "unknown to its server", 1),
        (refusal(429, "pay up", "insufficient_quota"), "pay up", 1),
        (refusal(429, "slow down", retry_after="3600"), "a wait of 3600 s", 1),
        (refusal(429, "slow down"), "7 times in a row.*slow down", 7),
        (refusal(500, "down"), "7 times in a row.*down", 7),
    ],
)
def test_a_lasting_fault_ends_the_run_resumably(lab, monkeypatch, fault, cause, requests):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123")
    lab.model.answer = lambda request, number: fault if number else GOOD
    lab.run(iterations=1)
    with pytest.raises(api.Fault, match=cause):
        api.resume(lab.path, iterations=1)
    assert len(lab.model.requests) == 1 + requests
    lab.model.reply_with(rewrite("x = 3  # dummy-key-123"))
    status = api.resume(lab.path)
    assert (status.proposed, status.failed, status.best.score) == (2, 0, 3)
    assert not any(b"dummy-key-123" in file.read_bytes() for file in lab.path.iterdir())


@pytest.mark.slow
def test_an_outage_exits_with_1_after_saving_the_replies_in_flight(lab):
    def answer(request, number):
        eventually(lambda: len(lab.model.requests) == 3)
        time.sleep(0.3 * bool(number))
        return counting(request, number) if number else refusal(401, "no")

    lab.model.answer = answer
    flags = ["--model", "m", "--base-url", lab.model.url, "--concurrency", 3, "--out", lab.path]
    said = command("evolve", "run", lab.task, *flags, status=1).stderr
    assert "resume" in said and "refused the key" in said.splitlines()[-1]
    assert api.status(lab.path).evaluated == 2


def test_a_reply_with_no_content_or_usage_is_repaired_and_estimated(lab):
    status = lab.run(completion(None, usage=None), completion(GOOD, usage=None), iterations=1)
    assert status.best.score == 2
    assert status.tokens > sum(map(len, lab.model.prompts)) / 4


def test_a_reasoning_model_gets_only_the_options_that_it_takes(lab):
    def answer(request, number):
        if "max_tokens" in request:
            return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return (
            refusal(400, "Unsupported value: 'temperature'") if "temperature" in request else counting(request, number)
        )

    lab.model.answer = answer
    lab.run(iterations=2, model__temperature=0.7, model__max_tokens=99, model__extra={"reasoning_effort": "low"})
    assert len(lab.model.requests) == 4
    assert lab.model.requests[-1].items() >= {"max_completion_tokens": 99, "reasoning_effort": "low"}.items()


def test_a_prompt_too_long_for_the_server_is_shortened_or_named(lab):
    lab.run(rewrite(f"x = 1; y = '{'long ' * 400}'"), prompt__variations="programs", prompt__edits="rewrite")
    overflow = refusal(400, "request exceeds the available context size", "exceed_context_size_error")
    lab.model.answer = lambda request, number: overflow if "long long" in str(request) else GOOD
    assert api.resume(lab.path, iterations=1).best.score == 2
    assert lab.programs[-1].inspiration_ids == () and len(lab.model.requests) > 2
    with pytest.raises(api.UserError, match="cannot hold the prompt"):
        lab.step(overflow)


@pytest.mark.slow
def test_requests_overlap_whatever_the_cores_and_wait_for_evaluation(lab):
    (lab.task / "evaluator.py").write_text(
        "import time\ndef evaluate(path):\n    time.sleep(60 * ('x = 1\\n' != open(path).read()))\n    return {'x': 1}"
    )
    lab.run()
    together = threading.Barrier(8)
    lab.model.answer = lambda request, number: (number < 8 and together.wait(30), counting(request, number))[1]
    status = api.resume(lab.path, minutes=0.05, settings={"model.concurrency": 8})
    assert not together.broken
    assert status.proposed == len(lab.model.requests) == 12


@pytest.mark.slow
def test_models_are_drawn_by_weight_priced_and_stopped_by_a_budget(lab):
    lab.model.answer = counting
    prices = {"a": [1000, 5000], "b": [1000, 5000]}
    status = lab.run(
        iterations=None, model__names="a,b", model__weights={"a": 9}, model__prices=prices, model__cost_budget=3.9
    )
    assert (status.proposed, status.tokens, status.cost) == (20, 2400, pytest.approx(4))
    names = [request["model"] for request in lab.model.requests]
    assert names.count("a") > 14 and names == [program.draws["model"] for program in lab.programs[1:]]
    assert api.resume(lab.path).proposed == 20
    assert api.resume(lab.path, settings={"model.cost_budget": None, "model.token_budget": 2600}).proposed == 22


def test_mutation_tunes_a_models_idea_for_free(lab):
    lab.run(rewrite("w = 10  # tune 1..99\nx = w"))
    counter = itertools.count()
    lab.model.answer = lambda request, number: rewrite(f"x = -{next(counter)}")
    status = api.resume(lab.path, iterations=20, settings={"model.names": "m,mutation"})
    assert status.best.score > 10 and lab.programs[status.best.id - 1].origin == "mutation"
    assert 1 < len(lab.model.requests) < 20 and "tuned for you" in lab.model.prompts[-1]


@pytest.mark.slow
def test_a_command_gets_the_prompt_as_text(lab, tmp_path):
    (lab.task / "initial_program.py").write_text(f"x = 1  # $(touch {tmp_path}/ran); é\n")
    script = "import sys; print('```\\nx =', 5 * ('$(touch' in sys.stdin.read()), '\\n```')"
    assert lab.run(iterations=1, model__names=[f"command:{shlex.join([sys.executable, '-c', script])}"]).best.score == 5
    assert not (tmp_path / "ran").exists()
    for line, cause in (
        ("no-such-tool", "cannot be run"),
        ("echo oh >&2; false", "status 1: oh"),
        ("sleep 99", "timeout"),
    ):
        with pytest.raises(api.Fault, match=cause):
            settings = {"model": {"names": [f"command:{line}"], "retries": 0, "timeout": 1}}
            api.resume(lab.path, iterations=1, settings=settings)


@pytest.mark.slow
def test_the_inbox_waits_for_reply_files(lab, tmp_path):
    inbox = tmp_path / "in box"

    def answer():
        [prompt] = eventually(lambda: list(inbox.glob("*.prompt.md")))
        reply = prompt.with_name(prompt.name.replace("prompt", "reply"))
        reply.touch()
        time.sleep(0.6)
        reply.write_bytes(b"\xef\xbb\xbf" + GOOD.replace("\n", "\r\n").encode())

    threading.Thread(target=answer).start()
    assert lab.run(iterations=1, model__names=[f"inbox:{inbox}"]).best.score == 2
    with Run(lab.path) as run:
        [exchange] = run.store.exchanges(2)
    assert [path.read_text() for path in inbox.glob("done/*.prompt.md")] == [exchange.prompt.text]
    assert api.resume(lab.path, minutes=0.01).proposed == 1
    assert [path.name for path in inbox.iterdir()] == ["done"]


@pytest.mark.slow
def test_a_server_that_hangs_until_the_time_limit_is_a_failure(lab):
    lab.run()
    lab.model.answer = lambda request, number: time.sleep(5)
    with pytest.raises(api.Fault, match="gave no reply"):
        api.resume(lab.path, minutes=0.01)
    lab.step(GOOD)
    lab.model.answer = lambda request, number: time.sleep(5)
    assert "cut requests in flight: 1" in command("evolve", "resume", lab.path, "--minutes", 0.02).stderr
