"""Runs inside the sandbox: loads a folder's evaluator, and calls its functions on a candidate.

Messages are JSON. The first names the evaluator and holds the candidate, and is answered with the evaluator's
functions. Each later one names a function, and is answered with metrics and artifacts. Any answer may be an `error`.
"""

import importlib.util
import json
import os
import random
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from evolve.sandbox import Channel, semaphores

FUNCTIONS = ("evaluate", "evaluate_stage1", "evaluate_stage2", "evaluate_stage3", "main")

_LONGEST_TEXT = 20_000
_PEER_MODULES = ("openevolve.evaluation_result", "skydiscover.evaluation.evaluation_result")


@dataclass
class EvaluationResult:
    metrics: dict[str, Any]
    artifacts: dict[str, str | bytes] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, metrics: dict[str, Any]) -> "EvaluationResult":
        return cls(metrics)

    def to_dict(self) -> dict[str, Any]:
        return self.metrics | ({"artifacts": self.artifacts} if self.artifacts else {})


def warm_up() -> None:
    """Offer the peers' result class under their names, so that neither need be installed."""
    semaphores.use_private_memory()
    for name in _PEER_MODULES:
        child = None
        while name:
            module = sys.modules.setdefault(name, ModuleType(name))
            vars(module).update({"EvaluationResult": EvaluationResult, "__path__": []})
            if child:
                setattr(module, child.__name__.rpartition(".")[2], child)
            child, name = module, name.rpartition(".")[0]


def serve(channel: Channel) -> None:
    request = json.loads(channel.receive())
    program, evaluator = Path(request["name"]).absolute(), Path(request["evaluator"]).absolute()
    os.environ.update({name: str(value) for name, value in request["env"].items()})
    program.unlink(missing_ok=True)
    program.write_text(request["source"], errors="replace")
    sys.path[:0] = [str(evaluator.parent), str(program.parent)]
    sys.argv, sys.dont_write_bytecode, own = [str(evaluator)], True, os.getpid()

    def answer(work: Any, *arguments: Any) -> None:
        try:
            reply = json.dumps(work(*arguments), default=str)
        except BaseException as error:  # noqa: BLE001 (SystemExit too is just a mistake)
            reply = json.dumps({"error": _describe(error)})
        if os.getpid() != own:  # it forked, and the copy came back here
            os._exit(0)
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        channel.send(reply.encode())

    answer(_load, evaluator, request["seed"])
    module = sys.modules.get(evaluator.stem)
    while True:
        answer(_call, module, json.loads(channel.receive()), program)


def _load(path: Path, seed: int) -> dict[str, Any]:
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return {"functions": [name for name in FUNCTIONS if callable(getattr(module, name, None))]}


def _call(module: ModuleType, function: str, program: Path) -> dict[str, Any]:
    outcome = _call_shinka(module, program) if function == "main" else getattr(module, function)(str(program))
    metrics, artifacts = getattr(outcome, "metrics", outcome), getattr(outcome, "artifacts", None)
    if not isinstance(metrics, Mapping):
        raise TypeError(f"{function}() must return a dict of metrics, not {type(metrics).__name__}")
    metrics = dict(metrics)
    if isinstance(metrics.get("artifacts"), Mapping):
        artifacts = {**metrics.pop("artifacts"), **(artifacts or {})}
    return {
        "metrics": {str(name): _plain(value) for name, value in metrics.items()},
        "artifacts": {str(name): str(_plain(value)) for name, value in (artifacts or {}).items()},
    }


def _call_shinka(module: ModuleType, program: Path) -> dict[str, Any]:
    """ShinkaEvolve's `main(program_path, results_dir)` leaves its verdict in two files."""
    (results := program.with_name("evaluation_results")).mkdir(exist_ok=True)
    module.main(str(program), str(results))
    metrics, verdict = (json.loads((results / name).read_text()) for name in ("metrics.json", "correct.json"))
    if not verdict["correct"]:
        return {"error": str(verdict.get("error") or "the evaluator found it incorrect")}
    return {**metrics.get("public", {}), "combined_score": metrics["combined_score"]} | {
        "artifacts": {"feedback": metrics["text_feedback"]} if metrics.get("text_feedback") else {}
    }


def _plain(value: Any) -> float | str | None:
    if getattr(value, "shape", None) == ():  # a scalar of numpy, torch or jax
        value = value.item()
    if value is None or isinstance(value, int | float):
        return value
    if hasattr(value, "__float__") and not hasattr(value, "shape"):
        return float(value)
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value))[:_LONGEST_TEXT]


def _describe(error: BaseException) -> str:
    """The exception, then the last frames that are the evaluator's or the candidate's."""
    scratch = os.environ["HOME"] + "/"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(scratch)]
    lines = [f"  {frame.filename}, line {frame.lineno}, in {frame.name}: {frame.line}" for frame in frames[-4:]]
    return "\n".join([f"{type(error).__name__}: {error}"[:1000].strip(": \n"), *lines]).replace(scratch, "")
