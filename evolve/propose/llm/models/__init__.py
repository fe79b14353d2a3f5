"""Where completions come from."""

from evolve.config.plugins import CLASS_NAME, is_plugin, load_class
from evolve.config.settings import MUTATION, ModelSettings
from evolve.propose.llm.models.base import KEY_VARIABLE, LLMInterface, PromptTooLong, estimate_tokens, redact
from evolve.propose.llm.models.chat import ChatModel
from evolve.propose.llm.models.command import CommandModel
from evolve.propose.llm.models.inbox import InboxModel
from evolve.propose.llm.models.stand_in import StandIn, is_stand_in

__all__ = ["KEY_VARIABLE", "LLMInterface", "PromptTooLong", "estimate_tokens", "is_local", "open_models", "redact"]

_PREFIXED: dict[str, type[LLMInterface]] = {"command": CommandModel, "inbox": InboxModel}


def open_models(settings: ModelSettings) -> dict[str, LLMInterface]:
    return {name: _class_for(name)(name, settings) for name in settings.names if name != MUTATION}


def is_local(name: str) -> bool:
    """Whether using it could run code, or write files, on this machine."""
    return name.partition(":")[0] in _PREFIXED or bool(CLASS_NAME.fullmatch(name))


def _class_for(name: str) -> type[LLMInterface]:
    if is_stand_in(name):
        return StandIn
    prefix, colon, _ = name.partition(":")
    if colon and prefix in _PREFIXED:
        return _PREFIXED[prefix]
    return load_class(name, LLMInterface, {}) if is_plugin(name) else ChatModel  # type: ignore[type-abstract]
