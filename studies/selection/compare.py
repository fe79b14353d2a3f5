"""Compares our selectors with OpenEvolve's and SkyDiscover's, with one scripted proposer on loopback for all.

    python studies/selection/compare.py PEERS_BIN OUT

PEERS_BIN is the `bin` folder of an environment that has both peers. Runs that `OUT/results.csv` holds are not repeated.
"""

import csv
import json
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import yaml
from landscapes import LANDSCAPES, START, mutated, source_of
from scipy import stats

CALLS, SEEDS = 150, range(10)
OURS = ("topk", "adaptive", "islands", "map_elites")
ARMS = (*OURS, "OpenEvolve", "SkyDiscover topk", "SkyDiscover adaevolve")

_PARENT = re.compile(r"^#+ (?:The current program|Current (?:Program|Solution)$).*?GENES = (\[.*?\])", re.M | re.S)
_IDEA = {"idea": "Other numbers", "description": "Try other numbers.", "what_to_optimize": "the score"}
_IDEAS = json.dumps({"ideas": [_IDEA | {"cautions": "none", "approach_type": f"kind {n}"} for n in range(3)]})
_EVALUATOR = """
import runpy
from landscapes import {name}

def evaluate(path):
    return {{"combined_score": {name}(runpy.run_path(path)["GENES"])}}
"""


class Proposer(HTTPServer):
    """Mutates the parent that a prompt shows, whatever else it says. A request with no parent gets stock ideas.

    Every request counts as a call. The server scores its own replies, so that all arms are measured alike.
    """

    def __init__(self, landscape: str, seed: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.landscape, self.rng = landscape, random.Random(seed)
        self.calls, self.children, self.best = 0, 0, LANDSCAPES[landscape](START)
        self.parents: set[str] = set()
        self.is_spent = threading.Event()

    def reply(self, prompt: str) -> str:
        self.calls += 1
        parent = _PARENT.search(prompt)
        text = _IDEAS
        if parent and self.calls <= CALLS:
            self.parents.add(parent[1])
            child = mutated(json.loads(parent[1]), self.rng)
            self.children, self.best = self.children + 1, max(self.best, LANDSCAPES[self.landscape](child))
            text = f"A change.\n```python\n{source_of(child, self.landscape)}```"
        if self.calls >= CALLS:
            self.is_spent.set()
        return text

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A run is killed once its calls are spent."""


class _Handler(BaseHTTPRequestHandler):
    server: Proposer

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", "content": self.server.reply(request["messages"][-1]["content"])}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}).encode())

    def log_message(self, format: str, *arguments: Any) -> None:
        """Requests are not logged."""


def command_for(arm: str, seed: int, url: str, folder: Path, peers: Path) -> list[Any]:
    """Every arm has its own defaults, apart from asking for whole programs, one at a time."""
    if arm in OURS:
        flags = ["--search", arm, "--model", f"scripted@{url}", "--concurrency", "1", "--workers", "1"]
        limits = ["--seed", str(seed), "--iterations", str(CALLS), "--set", "prompt.edits=rewrite"]
        return [
            Path(sys.executable).with_name("evolve"),
            "run",
            folder,
            *flags,
            *limits,
            "--out",
            folder.parent / "run",
        ]
    config = {"random_seed": seed, "llm": {"api_base": url, "models": [{"name": "scripted", "weight": 1}]}}
    config |= {"language": "python", "evaluator": {"cascade_evaluation": False}}
    if arm == "OpenEvolve":
        program, config["diff_based_evolution"] = "openevolve-run", False
    else:
        program, config["diff_based_generation"] = "skydiscover-run", False
        config["search"] = {"type": arm.split()[1]}
    (folder.parent / "config.yaml").write_text(yaml.safe_dump(config))
    files = [folder / "initial_program.py", folder / "evaluator.py"]
    return [peers / program, *files, "--config", "config.yaml", "--iterations", str(CALLS), "--output", "run"]


def run(arm: str, landscape: str, seed: int, peers: Path) -> tuple[float, int]:
    """Returns the best score after `CALLS` calls, and how many of those asked for a child."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, Proposer(landscape, seed) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        folder, log = Path(scratch, "task"), Path(scratch, "log")
        folder.mkdir()
        (folder / "initial_program.py").write_text(source_of(START, landscape))
        (folder / "evaluator.py").write_text(_EVALUATOR.format(name=landscape))
        (folder / "landscapes.py").write_text(Path(__file__).with_name("landscapes.py").read_text())
        url = f"http://127.0.0.1:{server.server_port}/v1"
        environment = os.environ | {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": url, "OPENAI_API_BASE": url}
        with log.open("w") as output:
            options: dict[str, Any] = {"cwd": scratch, "env": environment, "stdout": output, "stderr": output}
            process = subprocess.Popen(command_for(arm, seed, url, folder, peers), start_new_session=True, **options)
        while process.poll() is None and not server.is_spent.wait(0.1):
            pass
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        server.shutdown()
        if server.calls < CALLS or len(server.parents) < 2:
            sys.exit(f"{arm} ended early, or never took a child as a parent:\n{log.read_text()[-2000:]}")
        return server.best, server.children


def table(scores: dict[tuple[str, str, int], float]) -> str:
    """Each cell has the mean, and its difference from the first arm with a 95% interval over paired seeds."""
    lines = [f"| Selector | {' | '.join(LANDSCAPES)} |", "|---" * (len(LANDSCAPES) + 1) + "|"]
    for arm in ARMS:
        cells = []
        for landscape in LANDSCAPES:
            own, first = ([scores[each, landscape, seed] for seed in SEEDS] for each in (arm, ARMS[0]))
            leads = [a - b for a, b in zip(own, first, strict=True)]
            reach = stats.t.ppf(0.975, len(leads) - 1) * stats.sem(leads)
            lead = f" ({statistics.mean(leads):+.2f} ± {reach:.2f})" if arm != ARMS[0] else ""
            cells.append(f"{statistics.mean(own):.2f}{lead}")
        lines.append(f"| {arm} | {' | '.join(cells)} |")
    return "\n".join(lines)


def main(peers: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with (out / "results.csv").open("a+", newline="", buffering=1) as file:
        file.seek(0)
        scores = {(arm, landscape, int(seed)): float(best) for arm, landscape, seed, best, _ in csv.reader(file)}
        for key in ((arm, landscape, seed) for seed in SEEDS for landscape in LANDSCAPES for arm in ARMS):
            if key not in scores:
                scores[key], children = run(*key, peers)
                csv.writer(file, lineterminator="\n").writerow([*key, scores[key], children])
    print(table(scores))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
