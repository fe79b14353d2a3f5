import pytest

from evolve import api
from tests.helpers import rewrite, task_folder


def scoring(*scores):
    return [rewrite(f"x = {score}") for score in scores]


@pytest.mark.slow
def test_gating_keeps_worse_children_from_breeding_but_quotes_them(lab):
    lab.run(search__name="beam", search__controller="gating", search__beam_selection_strategy="round_robin")
    lab.step(*scoring(0.5, 0.25, 2, -1))
    assert {number for child in lab.programs[1:] for number in (child.parent_id, *child.inspiration_ids)} == {1, 4}
    assert "Scored 0.5" in lab.model.prompts[1]


@pytest.mark.slow
def test_stagnation_explores_from_runners_up_until_a_new_best(lab):
    lab.run(*scoring(*range(0, -20, -1)), search__controller="stagnation", search__patience=5)
    children = lab.programs[1:]
    reactions = [child for child in children if "controller" in child.draws]
    assert min(child.id for child in reactions) > 6
    assert {child.draws["imperative"] for child in reactions} == {"explore"}
    assert len({child.parent_id for child in reactions}) > 2
    assert sum("found nothing better" in prompt for prompt in lab.model.prompts) == len(reactions)
    lab.step(*scoring(9, 8, 7, 6))
    assert not any("controller" in child.draws for child in lab.programs[-3:])


@pytest.mark.slow
def test_rotation_stays_while_an_island_pays_and_combines_with_others(lab):
    lab.run(search={"name": "islands", "islands": 2, "controller": "rotation,gating", "rotation_patience": 2})
    lab.step(*scoring(-1, 2, -2, -3, -4, -5, -6))
    assert "".join(child.draws["island"] for child in lab.programs[1:]) == "0000110"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"search.controller": "rotation"}, "needs islands"),
        ({"search.name": "best"}, "topk, best_of_n"),
        ({"search.name": "nowhere:Mine"}, "cannot load nowhere:Mine"),
        ({"search.controller": "json:JSONDecoder"}, "subclass of evolve.api.DiscoveryController"),
        ({"search.name": "evolve.api:ProgramDatabase"}, "must define add and sample"),
        ({"model.weights": {"n": 2}}, "the models are m"),
        ({"model.cost_budget": 1}, "needs prices"),
    ],
)
def test_a_mistake_in_the_parts_is_named_and_creates_nothing(lab, settings, cause):
    with pytest.raises(api.UserError, match=cause):
        lab.run(**settings)
    assert not lab.path.exists()


def test_a_resumption_cannot_change_the_judge(lab):
    lab.run()
    with pytest.raises(api.UserError, match="evolve fork"):
        api.resume(lab.path, settings={"task.timeout": 1})


def test_a_child_that_gating_refused_is_no_runner_up(lab):
    lab.run(*scoring(*range(-1, -13, -1)), search={"controller": "stagnation,gating", "patience": 1})
    assert {child.parent_id for child in lab.programs[1:]} == {1}
    assert any("controller" in child.draws for child in lab.programs)


def test_a_wrong_budget_on_resuming_leaves_the_run_as_it_was(lab):
    lab.run()
    with pytest.raises(api.UserError, match="minutes cannot be 0"):
        api.resume(lab.path, minutes=0)
    assert api.status(lab.path).best.id == 1


class Bare(api.DiscoveryController):
    def plan(self, rng):
        return api.Plan(self.history.best)


@pytest.mark.parametrize("name", ["m", "mutation"])
def test_a_plan_that_names_only_a_parent_gets_its_draws(lab, name):
    task_folder(lab.task, start="x = 5  # tune 1..9\n")
    assert lab.run(*scoring(2), model__names=name, search__controller=f"{__name__}:Bare").evaluated == 1
    assert lab.programs[1].draws["model"] == name


class EverySecond(api.DiscoveryController):
    asked = 0

    def accept(self, program):
        self.asked += 1
        return self.asked % 2 == 0


@pytest.mark.slow
def test_stagnation_does_not_ask_accept_a_second_time(lab):
    lab.run(search__controller=f"stagnation,{__name__}:EverySecond")
    lab.step(*scoring(2, 3, 4))
    assert [child.parent_id for child in lab.programs[1:]] == [1, 1, 3]


@pytest.mark.parametrize("budget", [{"token_budget": 200}, {"cost_budget": 0.0002, "prices": {"m": [1, 1]}}])
def test_no_request_starts_once_advice_has_spent_the_budget(lab, budget):
    lab.run(*scoring(2), prompt__advice_every=1, model=budget)
    status = api.resume(lab.path, iterations=5)
    assert (len(lab.model.requests), status.tokens, status.proposed) == (2, 240, 1)
