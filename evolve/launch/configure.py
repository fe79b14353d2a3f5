"""Combines a run's settings. Flags win over `--config`, which wins over the task's defaults or its folder's config."""

import difflib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from evolve.config.reading import read_config
from evolve.config.settings import SearchSettings, Settings, dotted, load_settings
from evolve.errors import UserError
from evolve.launch.config_models import FOLDERS_MODELS, adopt_models
from evolve.propose.llm.models import is_agent, is_served
from evolve.providers.endpoints import split_address
from evolve.sandbox import Sandbox
from evolve.system.files import AnyPath, expand_home
from evolve.tasks.folders import layout, offers, peers
from evolve.tasks.registry import is_folder, task_class

_USERS_OWN = (
    "model.extra", "import_path", "starts", "prompt.builder", "prompt.templates", "task.readable", "task.env",
    "task.python", "task.install", "task.model", "task.parent_files", "model.per_model", "agent.",
)  # fmt: skip
"""Settings that reach outside the sandbox. A task's folder may be a stranger's, so its config may not set them."""
_PATHS = {"prompt.templates", "starts", "import_path", "task.readable", "task.python", "agent.readable"}


def configure(task: AnyPath, file: AnyPath | None, flags: Mapping[str, Any], say: Callable[[str], None]) -> Settings:
    """Returns the settings for a new run of `task`, given the `--config` file and the flags."""
    task = str(task)
    config = Path(file) if file else None
    flags = dotted(flags)
    given = read_config(config) if config else {}
    offered = peers.PeerConfig()
    if not is_folder(task):
        defaults = task_class(task).defaults
    else:
        folder = Path(task).resolve()
        task = str(folder)
        own = layout.find_config(folder)
        if config and peers.is_peer_config(given):
            offered = peers.translate(given, config, say)
            given = {}
        elif own and not (config and config.samefile(own)):
            offered = _read_folders_config(own, say)
        defaults = offered.settings
    given = anchored(given, config) if config else {}
    settings = load_settings(defaults, given, flags, {"task.name": task})
    if settings.sandbox == "none" and "sandbox" not in flags:
        raise UserError("a config file may not turn the sandbox off; pass --sandbox none yourself")
    if is_folder(task):
        implied = offers.implied_settings(Path(task), _may_use_dockerfile(Path(task), settings), say)
        settings = load_settings(implied, defaults, given, flags, {"task.name": task})
    if offered.models and not settings.model.names:
        names = ", ".join(offered.models)
        say(f"The task's config names {names}. No model is called unless you ask: add --model {FOLDERS_MODELS}")
    pinned = adopt_models(settings, offered, {**given, **flags}) if FOLDERS_MODELS in settings.model.names else {}
    if "minutes" in flags and "iterations" not in {**given, **flags}:  # the folder's count must not cut it short
        pinned["iterations"] = None
    if is_folder(task) and settings.task.get("model") and not settings.task.get("model_url"):
        pinned["task.model_url"] = settings.model.base_url
    if is_folder(task) and "feature_dimensions" not in settings.task:
        pinned["task.feature_dimensions"] = _feature_dimensions(settings.search, offered)
    settings = pin(load_settings(settings.model_dump(), pinned), config)
    _check_per_model(settings, say)
    return settings


def anchored(layer: Mapping[str, Any], file: Path) -> dict[str, Any]:
    """Returns the settings of a file under dotted keys, with each path that exists beside the file pointing there.

    Any other path is left as it is, relative to the working folder.
    """

    def beside(text: Any) -> Any:
        there = os.path.join(file.parent, os.path.expanduser(str(text)))  # noqa: PTH111, PTH118 (these never raise)
        without_id = there.rpartition("@")[0]  # a start may be RUN@ID
        if text and any(map(os.path.exists, (there, without_id))):
            return there
        return text

    values = dotted(layer)
    for key in values.keys() & _PATHS:
        value = values[key]
        values[key] = list(map(beside, value)) if isinstance(value, list) else beside(value)
    return values


def pin(settings: Settings, config: Path | None = None) -> Settings:
    """Returns the settings with their paths made absolute, so that the run resumes from any working folder."""
    pinned: dict[str, Any] = {}
    if settings.prompt.templates:
        pinned["prompt.templates"] = str(expand_home(settings.prompt.templates).resolve())
    named = (settings.search.name, *settings.search.controller, settings.prompt.builder, *settings.model.names)
    if any(":" in name for name in named):
        folders = (*settings.import_path, str(config.parent if config else "."), ".")
        pinned["import_path"] = list(dict.fromkeys(str(Path(folder).resolve()) for folder in folders))
    if any(map(is_agent, settings.model.names)):
        pinned["agent.folder"] = str(expand_home(settings.agent.folder).resolve())
        pinned["agent.readable"] = [str(expand_home(path).resolve()) for path in settings.agent.readable]
    return load_settings(settings.model_dump(), pinned)


def _check_per_model(settings: Settings, say: Callable[[str], None]) -> None:
    """Warns of settings under a name that is nearly that of one of the run's models. Those of others may go unused."""
    if (evaluators := settings.task.get("model")) in settings.model.per_model:
        own = settings.model.per_model[evaluators]
        if own.model or own.provider or own.base_url or own.key_variable:
            raise UserError(f"task.model does not read model.per_model; give {evaluators} as NAME@URL or PROVIDER/NAME")
    given, names = settings.model.per_model, [*filter(is_served, settings.model.names), settings.agent.model or ""]
    bare = {name: split_address(name)[0] for name in names}
    without_settings = [model for name, model in bare.items() if name not in given and model not in given]
    for name in sorted(given.keys() - {*bare, *bare.values()}):
        if close := difflib.get_close_matches(name, without_settings, n=1):
            say(f"warning: model.per_model names {name}, which the run does not have; did you mean {close[0]}?")


def _may_use_dockerfile(folder: Path, settings: Settings) -> bool:
    has_one = layout.find_script(folder) or layout.find_harbor_test(folder)
    return bool(has_one and settings.task.get("dockerfile", True)) and Sandbox(settings.sandbox).name == "docker"


def _feature_dimensions(search: SearchSettings, offered: peers.PeerConfig) -> list[str]:
    """Returns the metrics to keep out of a folder task's score: those of a peer's config, and our `search.features`."""
    names = list(offered.feature_dimensions)
    inherited = offered.settings.get("search.features") if names else None
    is_default = search.features == tuple(inherited or SearchSettings().features)
    if not is_default or (search.name == "map_elites" and not names):
        names += search.features
    return list(dict.fromkeys(names))


def _read_folders_config(path: Path, say: Callable[[str], None]) -> peers.PeerConfig:
    """Reads the config in a task's folder, and refuses any setting of it that would reach outside the sandbox."""
    values = read_config(path)
    if peers.is_peer_config(values):
        return peers.translate(values, path, say)
    settings = load_settings(values)
    values = dotted(values)
    untrusted = [key for key, value in values.items() if value and key.startswith(_USERS_OWN)]
    untrusted += [name for name in (settings.search.name, *settings.search.controller) if ":" in name]
    if settings.sandbox == "docker":  # which would build the folder's Dockerfile
        untrusted.append("sandbox")
    if untrusted:
        raise UserError(
            f"{path} sets {untrusted[0]}, which reaches outside the sandbox; if you trust it, add --config {path}"
        )
    models = {name: settings.model.weights.get(name, 1) for name in settings.model.names}
    kept = {
        key: value for key, value in values.items() if key not in ("model.names", "model.base_url", "model.weights")
    }
    return peers.PeerConfig(kept, models, settings.model.base_url)
