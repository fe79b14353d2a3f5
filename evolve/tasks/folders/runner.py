"""Runs inside the sandbox: loads a folder's evaluator, and calls its functions on a candidate.

Messages are JSON. The first names the evaluator and holds the candidate, and is answered with the evaluator's
functions. Each later one names a function, and is answered with metrics and artifacts. Any answer may be an `error`.
An evaluator that is a script has the one function `__main__`.

It may run under the evaluator's own Python, so it keeps to Python 3.9 and the standard library.
In a new fork every object touched costs a page fault, so paths stay strings here and importlib is left alone.
"""
# ruff: noqa: PTH103, PTH108, PTH109, PTH123

from __future__ import annotations

import json
import os
import random
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from evolve.sandbox.channel import Channel
from evolve.sandbox.tracebacks import describe

FUNCTIONS = ("evaluate", "evaluate_stage1", "evaluate_stage2", "evaluate_stage3", "evaluate_holdout", "main")

_LONGEST_TEXT = 20_000
_STAND_INS = f"{__file__.rpartition('/')[0]}/stand_ins"
"""Holds packages under the peers' names, so that no peer need be installed."""


def stand_in_for_peers() -> None:
    sys.path.insert(0, _STAND_INS)


def warm_up() -> None:
    """Imports the usual stand-ins once, before any candidate."""
    stand_in_for_peers()
    for name in ("openevolve", "skydiscover"):
        __import__(name)


def learn(channel: Channel) -> None:
    """Runs a candidate's learning step, in which it can import the modules of the task's folder."""
    from evolve.sandbox import serve_learning

    sys.path.insert(0, os.getcwd())
    serve_learning(channel)


def hand_over(channel: Channel) -> None:
    """Goes on under the Python that the first message names."""
    python = channel.receive().decode()
    channel.send(b"")
    channel.hand_over([python, "-B", str(Path(__file__).with_name("own_python.py"))])


def serve(channel: Channel) -> None:
    request = json.loads(channel.receive())
    scratch = os.getcwd()
    program = f"{scratch}/{request['name']}"
    evaluator = f"{scratch}/{request['evaluator']}"
    os.environ.update(request["env"])
    if "files" in request:
        while os.path.lexists(program):  # the task's folder has an entry of that name
            program += "_"
        _write_project(program, request["files"], request["data"])
    else:
        with suppress(FileNotFoundError):
            os.unlink(program)
        _write(program, request["source"])
    folder, _, name = evaluator.removesuffix(".py").rpartition("/")
    if request["script"]:
        name = "__main__"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = evaluator
    _extend_import_path(scratch, request["parent_files"], request["import_last"])
    sys.path[:0] = [folder, scratch]
    sys.argv = [evaluator]
    sys.dont_write_bytecode = True
    own_pid = os.getpid()

    def answer(work: Any, *arguments: Any) -> None:
        try:
            reply = json.dumps(work(*arguments), default=str)
        except BaseException as error:  # noqa: BLE001 (SystemExit is reported like any other exception)
            reply = json.dumps({"error": describe(error, scratch=scratch)})
        if os.getpid() != own_pid:  # the evaluator forked, and this is the child
            os._exit(0)
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        channel.send(reply.encode())

    answer(_load, module, evaluator, request["seed"])
    while True:
        answer(_call, module, json.loads(channel.receive()), program)


def _extend_import_path(scratch: str, parent_files: dict[str, str], last: list[str]) -> None:
    """Makes the files from above the task's folder importable, and `last`, here and in each Python that starts here."""
    first = [f"{scratch}/.parent"] if parent_files else []
    if parent_files:
        _write_project(first[0], parent_files, {})
    sys.path[:] = [*first, *sys.path, *last]
    os.environ["PYTHONPATH"] = ":".join(filter(None, [os.environ.get("PYTHONPATH"), *first, _STAND_INS, *last]))


def _write(path: str, text: str) -> None:
    with open(path, "wb", buffering=0) as file:
        file.write(text.encode(errors="replace"))


def _write_project(root: str, files: dict[str, str], data: dict[str, str]) -> None:
    """`data` are the paths of the start's other files, by name. They are copied in."""
    for folder in {name.rpartition("/")[0] for name in (*files, *data)}:
        os.makedirs(f"{root}/{folder}", exist_ok=True)
    for name, text in files.items():
        mode = 0o755 if text.startswith("#!") else 0o644
        descriptor = os.open(f"{root}/{name}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode)
        os.write(descriptor, text.encode(errors="replace"))
        os.close(descriptor)
    for name in data.keys() - files.keys():
        import shutil

        shutil.copy(data[name], f"{root}/{name}")


def _load(module: ModuleType, path: str, seed: int) -> dict[str, Any]:
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
    if module.__name__ == "__main__":
        return {"functions": ["__main__"]}
    _execute(module, path)
    return {"functions": [name for name in FUNCTIONS if callable(getattr(module, name, None))]}


def _execute(module: ModuleType, path: str) -> None:
    with open(path, "rb", buffering=0) as file:
        exec(compile(file.read(), path, "exec", dont_inherit=True), vars(module))


def _call(module: ModuleType, function: str, program: str) -> dict[str, Any]:
    is_shinkas = function in ("main", "__main__")
    outcome: Any = _call_shinka(module, Path(program)) if is_shinkas else getattr(module, function)(program)
    if hasattr(outcome, "__await__"):
        import asyncio

        outcome = asyncio.run(outcome)
    metrics = getattr(outcome, "metrics", outcome)
    if hasattr(metrics, "__float__") and not getattr(metrics, "shape", ()):
        metrics = {"combined_score": float(metrics)}
    artifacts = getattr(outcome, "artifacts", None)
    if not isinstance(metrics, Mapping):
        raise TypeError(f"{function}() must return a score or a dict of metrics, not {type(metrics).__name__}")
    metrics = dict(metrics)
    if isinstance(metrics.get("artifacts"), Mapping):
        artifacts = {**metrics.pop("artifacts"), **(artifacts or {})}
    if isinstance(metrics.get("private"), Mapping):
        metrics |= {f"private.{name}": value for name, value in metrics.pop("private").items()}
    return {
        "metrics": {str(name): _plain(value) for name, value in metrics.items()},
        "artifacts": {str(name): _plain(value) for name, value in (artifacts or {}).items()},
    }


def _call_shinka(module: ModuleType, program: Path) -> dict[str, Any]:
    """Runs an evaluator for ShinkaEvolve, and returns the metrics from the two files that it writes."""
    results = program.with_name("evaluation_results")
    results.mkdir(exist_ok=True)
    files = results / "metrics.json", results / "correct.json"
    for path in files:
        path.unlink(missing_ok=True)
    status = _run_shinka(module, str(program), str(results))
    metrics, verdict = (json.loads(path.read_text()) if path.exists() else None for path in files)
    if verdict is not None and not verdict.get("correct"):
        return {"error": str(verdict.get("error") or "the evaluator found it incorrect")}
    if status:
        return {"error": f"the evaluator, given --program_path and --results_dir, exited with {status}"}
    if metrics is None or verdict is None:
        return {"error": "the evaluator did not write both metrics.json and correct.json into its results_dir"}
    artifacts = {"feedback": metrics["text_feedback"]} if metrics.get("text_feedback") else {}
    score = {"combined_score": metrics["combined_score"]}
    return {**metrics.get("public", {}), **score, "private": metrics.get("private") or {}, "artifacts": artifacts}


def _run_shinka(module: ModuleType, program: str, results: str) -> object:
    """Runs the script, or calls its `main(program_path, results_dir)`. Returns what it exited with, if it did."""
    try:
        if module.__name__ == "__main__":
            sys.argv[1:] = ["--program_path", program, "--results_dir", results]
            _execute(module, sys.argv[0])
        else:
            module.main(program, results)
    except SystemExit as ending:
        return ending.code
    return None


def _plain(value: Any) -> float | str | None:
    """Converts a metric or an artifact to a value that JSON can hold."""
    if getattr(value, "shape", None) == ():  # a scalar of numpy, torch or jax
        value = value.item()
    if value is None or isinstance(value, (int, float)):
        return value
    if hasattr(value, "__float__") and not hasattr(value, "shape"):
        return float(value)
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value))[:_LONGEST_TEXT]
