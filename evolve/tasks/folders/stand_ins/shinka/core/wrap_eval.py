"""ShinkaEvolve's helpers for evaluators. The runs go one after another, and nothing is plotted."""

from __future__ import annotations

import json
import math
import statistics
import time
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any


def load_program(program_path: str) -> ModuleType:
    program = ModuleType("program")
    program.__file__ = str(program_path)
    SourceFileLoader("program", program.__file__).exec_module(program)
    return program


def save_json_results(
    results_dir: str, metrics: dict[str, Any], correct: bool, error: str | None = None, verbose: bool = True
) -> None:
    folder = Path(results_dir)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (("metrics.json", metrics), ("correct.json", {"correct": correct, "error": error})):
        (folder / name).write_text(json.dumps(content, default=_plain))


def run_shinka_eval(
    program_path: str,
    results_dir: str,
    experiment_fn_name: str,
    num_runs: int,
    get_experiment_kwargs: Callable[[int], dict[str, Any]] | None = None,
    aggregate_metrics_fn: Callable[[list[Any]], dict[str, Any]] | None = None,
    validate_fn: Callable[[Any], tuple[bool, str | None]] | None = None,
    plotting_fn: object = None,
    default_metrics_on_error: dict[str, Any] | None = None,
    early_stop_method: object = None,
    **other_options: object,
) -> tuple[dict[str, Any], bool, str | None]:
    """Calls a function of the program `num_runs` times. Saves and returns the metrics, the verdict and the error."""
    if early_stop_method not in (None, "none"):
        raise ModuleNotFoundError("early_stop_method needs the package shinka itself")
    metrics: dict[str, Any]
    outcomes, seconds, errors = [], [], []
    try:
        experiment = getattr(load_program(program_path), experiment_fn_name)
        for run in range(num_runs):
            arguments = get_experiment_kwargs(run) if get_experiment_kwargs else {"seed": run + 1}
            began = time.perf_counter()
            outcomes.append(experiment(**arguments))
            seconds.append(time.perf_counter() - began)
            valid, reason = validate_fn(outcomes[-1]) if validate_fn else (True, None)
            if not valid:
                errors.append(f"Validation failed: {reason}")
        metrics = aggregate_metrics_fn(outcomes) if aggregate_metrics_fn else {"num_successful_runs": num_runs}
        metrics["execution_time_mean"] = statistics.fmean(seconds or [0.0])
        metrics["execution_time_std"] = statistics.pstdev(seconds or [0.0])
        if validate_fn:
            metrics["num_valid_runs"], metrics["num_invalid_runs"] = num_runs - len(errors), len(errors)
            metrics["all_validation_errors"] = list(dict.fromkeys(errors))
        if not math.isfinite(metrics.get("combined_score", 0)):
            errors.append(f"combined_score is {metrics['combined_score']}")
    except Exception as error:  # noqa: BLE001 (a crash of the program is its verdict)
        metrics = {"combined_score": 0.0, **(default_metrics_on_error or {})}
        errors = [f"{type(error).__name__}: {error}"]
    metrics.pop("extra_data", None)
    first_error = errors[0] if errors else None
    save_json_results(results_dir, metrics, not errors, first_error)
    return metrics, not errors, first_error


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
