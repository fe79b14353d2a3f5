"""A cheap use of every command that has `--json`, and the keys that it prints."""

import json
import shutil

from tests.helpers import task_folder
from tests.release.support import RELEASE_1, RELEASE_2, TUNABLE_START, run_main

TINY_CASCADE = "--set task.stages=random --set task.games=2"
TINY_ALE = "--set task.judge=builtin --set task.cases=1 --set task.private_cases=2 --set task.time_limit=0.3"
TINY_TRAINING = "--generations 1 --games 20 --depth 1 --book-positions 1 --book-depth 2"

QUICK = {
    "evolve run": "evolve run task --iterations 1 --workers 1 --out new-run",
    "evolve resume": "evolve resume run --iterations 0",
    "evolve status": "evolve status run",
    "evolve export": "evolve export run",
    "evolve report": "evolve report run",
    "evolve new": "evolve new new-task",
    "evolve list": "evolve list run",
    "evolve hint": "evolve hint run Corners",
    "evolve fork": "evolve fork project-run --out forked --top 1",
    "evolve add": "evolve add learning-run own.py",
    "evolve status of a project": "evolve status project-run",
    "evolve run --dry-run": "evolve run task --dry-run --model mock --base-url http://127.0.0.1:9/v1",
    "evolve tasks": "evolve tasks",
    "evolve doctor": "evolve doctor",
    "evolve eval othello": f"evolve eval othello greedy {TINY_CASCADE}",
    "evolve eval packing": "evolve eval packing naive",
    "arena match": "arena match greedy random --games 4 --sprt 0 20 --workers 1",
    "arena leaderboard": "arena leaderboard games.jsonl",
    "arena perft": "arena perft 2",
    "arena solve": "arena solve endgame.obf",
}
SLOW = {
    "evolve eval othello-skeleton": f"evolve eval othello-skeleton default {TINY_CASCADE}",
    "evolve eval othello-master": "evolve eval othello-master default --set task.games=2 --set task.title_games=2",
    "evolve eval ale": f"evolve eval ale:ahc039 default {TINY_ALE}",
    "evolve eval chess": f"evolve eval chess default {TINY_CASCADE}",
    "evolve study": "evolve study small-study.yaml --out small-study",
    "arena tournament": "arena tournament greedy random --games 2 --workers 1",
    "arena review": "arena review f5d6c3",
    "arena train PLAYER": "arena train master --minutes 0.01 --out learned",
    "arena train": f"arena train --out training --workers 1 {TINY_TRAINING}",
    "evolve-bench run": "evolve-bench run packing --out bench --set iterations=0 --set starts=naive --set workers=1",
    "evolve-bench private": f"evolve-bench private ale:ahc039 default default {TINY_ALE}",
}
COMMAND_LINES = QUICK | SLOW

SMALL_STUDY = """
task: task
seeds: 2
settings: {iterations: 2, workers: 1}
arms:
  topk:
  independent: {search.name: independent}
"""
ENDGAME = "-O" + "X" * 62 + " X\n"


def write_inputs(folder):
    """The files that the command lines name."""
    shutil.copytree(RELEASE_1 / "run", folder / "run")
    for name in ("project-run", "learning-run"):
        shutil.copytree(RELEASE_2 / name, folder / name)
    shutil.copy(RELEASE_1 / "games.jsonl", folder)
    (folder / "own.py").write_text("def answer():\n    return range(20)\n")
    task_folder(folder / "task", start=TUNABLE_START)
    (folder / "small-study.yaml").write_text(SMALL_STUDY)
    (folder / "endgame.obf").write_text(ENDGAME)


def printed_keys(case):
    """Run a case in the working folder, which `write_inputs` has filled."""
    return key_types(json.loads(run_main(*COMMAND_LINES[case].split(), "--json")))


def key_types(value, path="$"):
    """The JSON type of every part of a value, under paths such as `$.best.score`. `[]` is any item of a list."""
    if isinstance(value, dict):
        kind, parts = "object", [(f"{path}.{key}", item) for key, item in value.items()]
    elif isinstance(value, list):
        kind, parts = "array", [(f"{path}[]", item) for item in value]
    else:
        kind, parts = {bool: "boolean", int: "number", float: "number", str: "string"}.get(type(value), "null"), []
    types = {path: kind}
    for inner_path, item in parts:
        for key, inner_kind in key_types(item, inner_path).items():
            if types.get(key, "null") == "null":
                types[key] = inner_kind
    return types


def key_breaks(old, new):
    """Keys may be added. One that was null when it was recorded may have any type."""
    breaks = []
    for path, kind in old.items():
        if path not in new:
            breaks.append(f"{path} is gone")
        elif kind not in ("null", new[path]):
            breaks.append(f"{path} was a {kind} and is now a {new[path]}")
    return breaks
