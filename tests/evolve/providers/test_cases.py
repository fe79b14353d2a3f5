"""Every case of the table, through the real client and the real loop."""

import re

import pytest

from evolve import api
from evolve.providers import retries
from evolve.storage.run import Run
from tests.evolve.providers.cases import CASES, GOOD, SCORED, Billed, counts, whole
from tests.helpers import rewrite, task_folder
from tests.mock_model import refusal

OF_PROMPT, OF_REPLY, OF_CACHED = PRICES = (2, 10, 0.5)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_has_its_outcome_and_the_run_counts_what_the_server_bills(lab, monkeypatch, case):
    monkeypatch.setattr(retries, "_FIRST_WAIT_AT_A_LIMIT", 0.001)
    served = []

    def answer(request, number):
        reply = case.replies[min(number, len(case.replies) - 1)]
        served.append(reply if isinstance(reply, Billed) else Billed(reply))
        return served[-1].reply

    lab.model.answer = answer
    settings = {"model__prices": {"m": PRICES}, "model__per_model": {"m": case.settings | {"base_url": lab.model.url}}}
    kind, _, words = case.outcome.partition(": ")
    if kind == "stops":
        with pytest.raises((api.Fault, api.UserError), match=words):
            lab.run(iterations=1, **settings)
        assert len(set(lab.model.prompts)) == len(served), "a request was repeated unchanged"
    else:
        lab.run(iterations=1, **settings)
        [child] = lab.programs[1:]
        assert child.score == 2 if kind == SCORED else re.search(words, child.result.message)
        assert len(served) == len(case.replies)
    assert {key: lab.model.requests[-1].get(key) for key in case.last_request} == case.last_request
    status = api.status(lab.path)
    assert status.tokens == sum(each.prompt + each.output for each in served)
    bill = sum(OF_PROMPT * (e.prompt - e.cached) + OF_CACHED * e.cached + OF_REPLY * e.output for e in served) / 1e6
    assert (status.cost or 0) == pytest.approx(bill)


def test_a_limit_with_no_retry_after_is_waited_for_over_two_minutes(lab, monkeypatch):
    waits = []

    class Clock:
        async def sleep(seconds):
            waits.append(seconds)

    monkeypatch.setattr(retries, "asyncio", Clock)
    with pytest.raises(api.Fault, match="Rate limit"):
        lab.run(refusal(429, "Rate limit", retry_after=""))
    assert sum(waits) > 120


def test_replies_that_are_all_thinking_stop_the_run_after_three(lab):
    with pytest.raises(api.Fault, match=r"3 times in a row.*model\.max_tokens"):
        lab.run(whole("", "length", counts(100, 4096)), iterations=50)
    assert (len(lab.model.requests), api.status(lab.path).tokens) == (3, 3 * 4196)


@pytest.mark.slow
def test_a_prompt_that_ollama_cut_is_sent_again_shorter(lab):
    lab.run(rewrite(f"x = 1; y = '{'long ' * 2500}'"), prompt__variations="programs", prompt__edits="rewrite")
    lab.model.answer = lambda request, number: whole(usage=counts(2048)) if "long long" in str(request) else GOOD
    status = api.resume(lab.path, iterations=1)
    assert (status.best.score, lab.programs[-1].inspiration_ids, status.tokens) == (2, (), 120 + 2068 + 120)


def test_prices_come_from_the_user_or_the_server_or_the_library(lab):
    usages = {"gpt-4o-mini": counts(10**6, 10**6), "routed": counts(cost=0.25), "mine": counts(10**6, 10**6, cost=9)}
    lab.model.answer = lambda request, n: whole(rewrite(f"x = {n + 2}"), usage=usages[request["model"]])
    lab.run(iterations=12, model__names=list(usages), model__prices={"mine": [3, 4]}, search__bandit=False)
    with Run(lab.path) as run:
        costs = {expense.model: expense.cost for expense in run.store.expenses()}
    assert costs == pytest.approx({"gpt-4o-mini": 0.15 + 0.60, "routed": 0.25, "mine": 3 + 4})


def test_a_partial_cost_is_never_shown_as_the_whole(lab):
    lab.model.answer = lambda request, number: rewrite(f"x = {number + 2}")
    status = lab.run(iterations=8, model__names="a,b", model__prices={"a": [1000, 1000]})
    assert (status.cost, list(status.unpriced)) == (None, ["b"]) and status.known_cost > 0
    assert "at least" in (lab.path / "report.html").read_text()


def test_prompts_for_one_parent_begin_alike_up_to_the_end_of_its_source(lab):
    task_folder(lab.task, start="x = 100  # the parent's end\n")
    lab.run(*(rewrite(f"x = {number}") for number in range(12)), prompt__advice_every=3, search__name="topk")
    prompts = [prompt for prompt in lab.model.prompts if "not asked for a program" not in prompt]
    assert len(set(prompts)) == 12 and len({prompt.partition("the parent's end")[0] for prompt in prompts}) == 1
