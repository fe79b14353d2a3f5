"""What the model is told, and what is drawn."""

import pytest

from evolve import api
from evolve.propose.llm.models import estimate_tokens
from evolve.storage.run import Run
from tests.helpers import diff, rewrite, task_folder


@pytest.mark.slow
def test_a_prompt_carries_reasoning_artifacts_and_setbacks(lab):
    task_folder(
        lab.task,
        """
        import runpy
        def evaluate(path):
            x = runpy.run_path(path)["x"]
            return {"combined_score": x, "artifacts": {"hint": b"case %d was slow {{ 1 + 1 }}" % x}}
        """,
    )
    lab.run(rewrite("x = 5", "Go higher."))
    lab.step(rewrite("x = 1 / 0", "Divide."), rewrite("x = 4", "Go lower."), rewrite("x = 6"))
    for expected in (
        "Go higher.",
        "case 5 was slow {{ 1 + 1 }}",
        "ZeroDivisionError",
        "Divide.",
        "Scored 4",
        "Go lower.",
    ):
        assert expected in lab.model.prompts[-1]


def test_a_refused_edit_gets_one_repair_and_both_replies_are_kept(lab):
    status = lab.run(diff("y = 1", "y = 2"), diff("x = 1", "x = 2"), iterations=1)
    assert (status.proposed, status.failed, status.best.score, status.tokens) == (1, 0, 2, 240)
    first, second = lab.model.prompts
    assert second.startswith(first) and "no line `y = 1`" in second
    with Run(lab.path) as run:
        assert [exchange.purpose for exchange in run.store.exchanges(2)] == ["child", "repair"]
    assert (lab.step("No.").failed, len(lab.model.requests)) == (1, 4)


def test_every_draw_is_stored_and_shapes_its_prompt(lab):
    lab.model.answer = lambda request, number: rewrite(f"x = {number + 2}\n" + "y = 0\n" * 30)
    lab.run(iterations=70, prompt__advice_every=0, search__name="islands")
    children = lab.programs[1:]
    counts = {kind: len({child.draws[kind] for child in children}) for kind in children[0].draws}
    assert counts == {"model": 1, "island": 4, "edit": 3, "imperative": 7, "variation": 3, "advice": 1}
    for child, prompt in zip(children, lab.model.prompts, strict=True):
        edit, shown = child.draws["edit"], bool(child.inspiration_ids)
        assert ("<<<<<<< SEARCH" in prompt, "second parent" in prompt) == (edit != "rewrite", edit == "crossover")
        if edit != "crossover":
            assert ("substantially different" in prompt) == (child.draws["imperative"] == "explore")
            assert ("What other programs tried" in prompt) == (shown and child.draws["variation"] == "ideas")


@pytest.mark.slow
def test_advice_is_rewritten_and_the_page_that_pays_wins_the_prompts(lab):
    pages = iter(["Good advice.", *["Bad advice."] * 9])

    def answer(request, number):
        prompt = request["messages"][-1]["content"]
        if "Write a new page" in prompt:
            return next(pages)
        return rewrite(f"x = {(number + 2) * (1 if 'Good advice.' in prompt else -1)}")

    lab.model.answer = answer
    lab.run(iterations=50, prompt__advice_every=20)
    status = api.resume(lab.path, iterations=50)
    requests = [prompt for prompt in lab.model.prompts if "Write a new page" in prompt]
    assert len(requests) == 4 and "Good advice." in requests[-1]
    assert status.tokens == 120 * 104
    assert [child.draws["advice"] for child in lab.programs[-30:]].count("1") > 15


def test_prompts_fit_the_token_budget(lab):
    lab.model.answer = lambda request, number: rewrite(f"x = {100 - number}  # {'padding ' * 100}")
    lab.run(iterations=8, prompt__max_tokens=1000, prompt__variations="programs")
    assert 800 < max(map(estimate_tokens, lab.model.prompts)) <= 1000
    assert max(len(child.inspiration_ids) for child in lab.programs[5:]) == 1
    with pytest.raises(api.UserError, match=r"raise prompt\.max_tokens"):
        api.resume(lab.path, iterations=1, settings={"prompt.max_tokens": 100})


def test_the_user_overrides_templates_and_adds_imperatives(lab, tmp_path):
    (tmp_path / "imperatives.jinja").write_text("{% macro rhyme() %}Make it rhyme.{% endmacro %}")
    (tmp_path / "system.jinja").write_text("Be a poet.")
    with pytest.raises(api.UserError, match=r"names tweak; imperatives\.jinja has rhyme"):
        lab.run(prompt__templates=str(tmp_path))
    lab.run(rewrite("x = 2"), prompt__templates=str(tmp_path), prompt__imperatives="rhyme")
    assert lab.model.requests[0]["messages"][0]["content"] == "Be a poet."
    assert "Make it rhyme." in lab.model.prompts[0]
