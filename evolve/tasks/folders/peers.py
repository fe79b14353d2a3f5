"""Reads the `config.yaml` of OpenEvolve, SkyDiscover and ShinkaEvolve as our settings."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evolve.config.settings import OneModel, load_settings, validate
from evolve.errors import UserError
from evolve.source.languages import extension_for
from evolve.system.files import read_text
from evolve.system.machine import cores
from evolve.tasks.folders.settings import FolderSettings
from evolve.tasks.folders.stages import OPENEVOLVE_THRESHOLDS

_BEAM = ("beam_width", "beam_selection_strategy", "beam_diversity_weight", "beam_temperature", "beam_depth_penalty")
_RENAMED = {
    "max_iterations": "iterations",
    "random_seed": "seed",
    "early_stopping_patience": "stop_without_gain",
    "max_solution_length": "longest_program",
    "max_code_length": "longest_program",
    "max_parallel_iterations": "model.concurrency",
    "evo_config.num_generations": "iterations",
    "evo_config.task_sys_msg": "task.brief",
    "file_suffix": "task.extension",
    "llm.temperature": "model.temperature",
    "evaluator.timeout": "task.timeout",
    "evaluator.memory_limit_mb": "task.memory_mb",
    "evaluator.cascade_evaluation": "task.staged",
    "evaluator.cascade_thresholds": "task.thresholds",
    "search.num_context_programs": "search.inspirations",
    "search.database.best_of_n": "search.best_of_n",
    "search.database.num_islands": "search.islands",
    "database.num_islands": "search.islands",
    "database.population_size": "search.island_size",
    "database.migration_interval": "search.migration_interval",
    "database.feature_bins": "search.feature_bins",
    **{f"search.database.{name}": f"search.{name}" for name in _BEAM},
}
_OF_A_MODEL = {"api_base": "base_url", "temperature": "temperature", "max_tokens": "max_tokens", "timeout": "timeout"}
_SEARCHES: dict[str, dict[str, Any]] = {
    "topk": {"search.name": "topk"},
    "best_of_n": {"search.name": "best_of_n"},
    "beam_search": {"search.name": "beam"},
    "adaevolve": {"search.name": "adaptive"},
    "openevolve": {"search.name": "map_elites"},
    "gepa": {"search.controller": ["gating"]},
}
_PEER_KEY = re.compile(
    r"(llm|evaluator|database|evo_config)\.|max_(it|code|sol|par)|diff_based|checkpoint_|language$|log_level"
)
_OWN_KEY = re.compile(
    r"(model|task)\.|(iterations|minutes|workers|starts|longest_program|search\.(name|controller|objectives))$"
)
_OPENEVOLVE_DIMENSIONS = ("complexity", "diversity")
"""OpenEvolve's feature dimensions, where its config names none."""
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET = re.compile("KEY|TOKEN|SECRET|PASS|CREDENTIAL", re.IGNORECASE)


@dataclass
class PeerConfig:
    """What a task's config offers. Its models and server are used only if the user asks for them."""

    settings: dict[str, Any] = field(default_factory=dict)
    models: dict[str, Any] = field(default_factory=dict)
    """The weight of each model, by its name."""
    api_base: str | None = None
    per_model: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each model's own settings, under our names. Caps and timeouts are here, since they suit only these models."""
    feature_dimensions: tuple[str, ...] = ()
    """The metrics that OpenEvolve would keep out of the score, under its own names for them."""


def is_peer_config(values: Mapping[str, Any]) -> bool:
    """Tells whether a config is a peer's. One key that only we have makes it ours, and so strictly checked."""
    keys = dict(_leaves(values))
    if any(map(_OWN_KEY.match, keys)):
        return False
    return "prompt.system_message" in keys or "search.type" in keys or any(map(_PEER_KEY.match, keys))


def translate(values: Mapping[str, Any], path: Path, say: Callable[[str], None]) -> PeerConfig:
    """Translates a peer's config. These often carry misplaced or obsolete keys, which are listed in one warning."""
    remaining = {key: _expand(value) for key, value in _leaves(values) if value is not None}
    config = PeerConfig(api_base=remaining.pop("llm.api_base", None))
    ignored = _take_models(remaining, config)
    if remaining.get("benchmark.enabled") and remaining.get("benchmark.resolver"):
        say(
            f"warning: {path} has SkyDiscover fetch the problem and its starting program. That step is not run here,"
            " and the sandbox has no network, so put the problem's files and an initial_program into the folder"
        )
    if isinstance(values.get("database"), Mapping):
        config.settings |= _SEARCHES["openevolve"] | {"task.thresholds": OPENEVOLVE_THRESHOLDS}
        config.feature_dimensions = _OPENEVOLVE_DIMENSIONS
    for key, value in remaining.items():
        try:
            ours = _translate(key, value, remaining, path.parent)
            validate(FolderSettings, load_settings(ours).task)
        except (KeyError, TypeError, UserError):
            ignored.append(key)
        else:
            config.settings |= ours
            if key == "database.feature_dimensions":
                config.feature_dimensions = tuple(map(str, value))
    if ignored:
        say(f"warning: these keys of {path} are ignored: {', '.join(ignored)}")
    return config


def _translate(key: str, value: Any, values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Returns our settings for one of a peer's keys. Raises `KeyError` if we have none."""
    match key:
        case "prompt.system_message":
            return {"prompt.system": _text_or_file(str(value), folder)}
        case "diff_based_generation" | "diff_based_evolution":
            return {"prompt.edits": ["diff" if value else "rewrite", "crossover"]}
        case "language":
            if any(folder.glob("init*.*")):  # the starting program's own extension is more reliable
                return {}
            return {"task.extension": extension_for(str(value)) or ""}
        case "search.type":
            return _SEARCHES[str(value).removesuffix("_native")]
        case "prompt.num_top_programs" | "prompt.num_diverse_programs":
            return {"search.inspirations": sum(values.get(f"prompt.num_{k}_programs", 0) for k in ("top", "diverse"))}
        case "database.feature_dimensions" if isinstance(value, list):
            return {"search.features": ["size" if name == "complexity" else name for name in value]}
        case "evaluator.parallel_evaluations":
            return {"workers": min(value, cores())}
    return {_RENAMED[key]: value}


def _take_models(values: dict[str, Any], config: PeerConfig) -> list[str]:
    """Moves the keys about models from `values` into the config. Returns those of a model's keys that are ignored.

    A model of weight zero is left out.
    """
    entries = values.pop("llm.models", [])
    listed = [entry for entry in entries if isinstance(entry, Mapping)] if isinstance(entries, list) else []
    for key in ("llm.primary_model", "llm.secondary_model"):
        listed.append({"name": values.pop(key, None), "weight": values.pop(f"{key}_weight", 1)})
    shared = {key: values.pop(f"llm.{key}", None) for key in ("max_tokens", "timeout", "reasoning_effort")}
    ignored = []
    for entry in listed:
        own = {key: _expand(value) for key, value in [*shared.items(), *entry.items()] if value is not None}
        name, weight = str(own.pop("name", "")), own.pop("weight", 1)
        if not (name and weight):
            continue
        if name in config.models:
            ignored.append(f"a second model named {name}")
            continue
        config.models[name], config.per_model[name] = weight, {}
        for key, value in own.items():
            ours = {"extra": {key: value}} if key == "reasoning_effort" else {_OF_A_MODEL.get(key, ""): value}
            try:
                validate(OneModel, ours)
            except UserError:
                ignored.append(f"{key} of {name}")
            else:
                config.per_model[name] |= ours
    return ignored


def _text_or_file(text: str, folder: Path) -> str:
    """Returns the contents of the file that `text` names, or else `text` itself.

    Only files in the task's folder count. Otherwise a config could have any of the user's files sent to a server.
    """
    with suppress(OSError, ValueError):
        path = (folder / text).resolve()
        if path.is_file() and path.is_relative_to(folder.resolve()) and not path.name.startswith("."):
            return read_text(path)
    return text


def _leaves(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each value under its dotted key, down to three levels."""
    for key, value in values.items():
        if isinstance(value, Mapping) and prefix.count(".") < 2:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _expand(value: Any) -> Any:
    """Replaces each `${VAR}` in a text with its value, unless its name suggests a secret."""
    if not isinstance(value, str):
        return value
    return _VARIABLE.sub(lambda found: found[0] if _SECRET.search(found[1]) else os.getenv(found[1], found[0]), value)
