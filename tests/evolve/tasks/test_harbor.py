"""Tasks in Harbor's format."""

import pytest

from evolve import api
from evolve.launch.configure import configure
from evolve.tasks.registry import load_task
from tests.helpers import rewrite, task_folder
from tests.services import BASE

TEST = """\
#!/bin/bash
set -e
[ ! -e /solution ] && [ ! -e tests ] && [ ! -e .env ] && touch made /tests/made
. SOLUTION
echo "checked $x"
echo $((x + $(cat bonus.txt))) > /logs/verifier/reward.txt
exit 1
"""


def harbor_folder(path, solution="/app/answer.sh", **others):
    files = {
        "instruction_md": f"Make x large in `{solution}`.",
        "task_toml": "[agent]\ntimeout_sec = 900\n[verifier]\ntimeout_sec = 40.0",
        "environment/Dockerfile": f"FROM {BASE}\nWORKDIR /app\nCOPY . .",
        "environment/bonus_txt": "100",
        "environment/_env": "dummy",
        "tests/test_sh": TEST.replace("SOLUTION", solution),
    }
    return task_folder(path, None, None, **files | others)


def test_it_needs_docker_and_all_of_its_files(tmp_path):
    harbor_folder(tmp_path, initial_program_sh="x=1")
    with pytest.raises(api.UserError, match=r"test\.sh .* add --sandbox docker"):
        api.evaluate(tmp_path, "initial_program.sh")
    (tmp_path / "environment/Dockerfile").unlink()
    with pytest.raises(api.UserError, match="has no environment/Dockerfile"):
        api.evaluate(tmp_path, "initial_program.sh")


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({}, "/app/answer.sh"),
        ({"instruction_md": "See https://example.org/a.js and /tests/check.py."}, "/app/solution.py"),
        ({"solution/solve_sh": "cat > /src/main.rs <<END"}, "/src/main.rs"),
        ({"solution/solve_sh": "cat <<END > main.go"}, "/app/main.go"),
        ({"solution/solve_sh": "cd /work\ncat > src/a.cpp <<END"}, "/work/src/a.cpp"),
    ],
)
def test_its_files_give_the_settings(tmp_path, files, path):
    settings = configure(harbor_folder(tmp_path, **files), None, {"sandbox": "docker"}, print)
    task = load_task(settings.task_name, settings.task_settings)
    assert (task.settings.solution_path, task.settings.timeout, task.holds_out) == (path, 40, False)
    assert path.endswith(task.language.extension) and not task.public_files("solution/*")


@pytest.mark.services
def test_a_run_is_scored_by_the_reward_file(lab, tmp_path):
    lab.task = harbor_folder(tmp_path / "harbor")
    as_json = """echo '{"reward": 200, "passed": 3}' > /logs/verifier/reward.json; x=0"""
    crash = "echo 'Traceback (most recent call last):'; x=-100"
    status = lab.run(*map(rewrite, ["x=1", "echo oops; exit 3", crash, as_json]), sandbox="docker")
    assert [program.result.score for program in lab.programs] == [101, None, None, 200], lab.programs[0].result.message
    assert "exited with 3, and wrote no reward in /logs/verifier\noops" in lab.programs[1].result.message
    assert status.best.metrics["passed"] == 3
    assert "Make x large" in lab.model.prompts[0] and "checked 1" in lab.model.prompts[1]


@pytest.mark.services
@pytest.mark.parametrize("solution", ["/answer.sh", "/app/src/answer.sh", "/tmp/new/answer.sh"])
def test_the_program_may_be_anywhere_in_the_image(tmp_path, solution):
    harbor_folder(tmp_path, solution, initial_program_sh="x=2")
    result = api.evaluate(tmp_path, "initial_program.sh", settings={"sandbox": "docker"})
    assert result.score == 102, result.message
