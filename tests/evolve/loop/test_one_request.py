"""With one request slot, a prompt waits for the last result."""

from itertools import pairwise

from evolve.storage.run import Run
from tests.helpers import rewrite, task_folder

SLOW_FOR_A_MODEL = """
import runpy, time
def evaluate(path):
    names = runpy.run_path(path)
    time.sleep(names.get("pause", 0))
    return {"combined_score": names["x"]}
"""


def test_each_prompt_shows_the_result_of_the_one_before(lab):
    task_folder(lab.task, SLOW_FOR_A_MODEL)
    lab.run(*(rewrite(f"x = {x}\npause = 0.1") for x in (2, 3, 4)), workers=2)
    assert [child.results_seen for child in lab.programs[1:]] == [1, 2, 3]


def test_mutation_uses_the_other_worker_meanwhile(lab):
    task_folder(lab.task, SLOW_FOR_A_MODEL, start="x = 1.0  # tune 0.0..9.0\n")
    lab.model.answer = lambda request, number: rewrite(f"x = {-number}\npause = 0.2")
    shares = {"model__names": ["m", "mutation"], "model__weights": {"m": 3}}
    lab.run(iterations=8, workers=2, prompt__edits="rewrite", search__name="independent", **shares)
    with Run(lab.path) as run:
        in_order_of_results = run.store.programs()
    place = {program.id: index for index, program in enumerate(in_order_of_results)}
    by_model = [child for child in lab.programs if child.origin == "model"]
    assert all(later.results_seen > place[earlier.id] for earlier, later in pairwise(by_model))
    first = by_model[0]
    meanwhile = [child for child in lab.programs if child.id > first.id and child.results_seen <= place[first.id]]
    assert {child.origin for child in meanwhile} == {"mutation"}
