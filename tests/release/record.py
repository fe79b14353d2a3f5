"""Records what a release promises: `python -m tests.release.record FOLDER`. It never overwrites a file."""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from evolve import api
from tests.release import describe, json_cases, yardsticks
from tests.release.support import controller_of_a_folder_run

# No public function lists these names, so they are written out here. The tests use each of them.
NAMES = {
    "selectors": ["topk", "best_of_n", "beam", "islands", "map_elites", "independent", "adaptive"],
    "controllers": ["stagnation", "rotation", "gating"],
    "operators": ["add", "constant", "weight", "vary", "recombine", "cross", "drop"],
    "beam strategies": ["best", "stochastic", "round_robin", "diversity_weighted"],
    "players": ["random", "greedy", "heuristic", "search:1", "master:1", "master"],
    "outside players": [
        "egaroucid:1",
        "egaroucid4:1",
        "edax:1",
        "grhino:1",
        "ntest:1",
        "gtp:missing",
        "nboard:missing",
    ],
    "chess players": ["random", "greedy", "heuristic", "search:2"],
    "template filters": [
        "fenced",
        "fenced_file",
        "is_project",
        "score",
        "compared_with",
        "gist",
        "changes_from",
        "has_blocks",
        "learns",
    ],
    "template globals": ["task", "brief", "settings", "learning", "longest", "tuned"],
}
TEMPLATE_VARIABLES = {
    "system.jinja": [],
    "prompt.jinja": [
        "parent",
        "inspirations",
        "draws",
        "note",
        "lineage",
        "setbacks",
        "advice",
        "hints",
        "context",
        "view",
    ],
    "repair.jinja": ["prompt", "reply", "reason"],
    "advice.jinja": ["best", "attempts", "show_source", "page", "wins", "tries"],
}
TEMPLATE_MACROS = {
    "imperatives.jinja": ["tweak", "explore", "simplify", "optimise", "fix", "refactor", "plan"],
    "variations.jinja": ["programs", "differences", "ideas"],
}


def interface():
    with tempfile.TemporaryDirectory() as folder:
        controller = controller_of_a_folder_run(Path(folder))
        with api.Run(Path(folder) / "run") as run:
            store = describe.describe_members(run.store, describe.STORE_MEMBERS)
    return {
        "python": {name: describe.describe_name(name) for name in describe.public_names()},
        "history": describe.describe_members(controller.history, describe.HISTORY_MEMBERS),
        "store": store,
        "commands": describe.describe_commands(),
        "tasks": describe.describe_tasks(),
        "settings": describe.describe_settings(controller),
        "names": NAMES,
        "template variables": TEMPLATE_VARIABLES,
        "template macros": TEMPLATE_MACROS,
    }


def json_keys():
    keys = {}
    for case in json_cases.COMMAND_LINES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            json_cases.write_inputs(Path(folder))
            keys[case] = json_cases.printed_keys(case)
    return keys


def yardstick_games():
    games = {pairing: yardsticks.moves_of(pairing) for pairing in yardsticks.PAIRINGS}
    return games | {"openings": {case: yardsticks.openings_of(case) for case in yardsticks.OPENING_CASES}}


def one_entry_a_line(sections):
    blocks = []
    for title, entries in sections.items():
        lines = ",\n".join(f"    {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        blocks.append(f"  {json.dumps(title)}: {{\n{lines}\n  }}")
    return "{\n" + ",\n".join(blocks) + "\n}\n"


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    recorders = {"interface.json": interface, "json-keys.json": json_keys, "yardsticks.json": yardstick_games}
    for name, recorder in recorders.items():
        if not (folder / name).exists():
            (folder / name).write_text(one_entry_a_line(recorder()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
