"""Where completions come from."""

from evolve.config.plugins import CLASS_NAME, is_plugin, load_class
from evolve.propose.llm.models.base import LLMInterface, PromptTooLong
from evolve.propose.llm.models.chat import ChatModel
from evolve.propose.llm.models.command import CommandModel
from evolve.propose.llm.models.inbox import InboxModel
from evolve.system.keys import KEY_VARIABLE, redact
from evolve.tokens import estimate_tokens

__all__ = [
    "KEY_VARIABLE", "STAND_IN", "ChatModel", "LLMInterface", "PromptTooLong", "estimate_tokens", "is_agent", "is_local",
    "is_served", "model_class", "redact",
]  # fmt: skip

AGENT, STAND_IN = "agent", "stand-in"

_PREFIXED: dict[str, type[LLMInterface]] = {"command": CommandModel, "inbox": InboxModel}


def is_agent(name: str) -> bool:
    return name.startswith(f"{AGENT}:")


def is_local(name: str) -> bool:
    """Whether using it could run code, or write files, on this machine."""
    return name.partition(":")[0] in (*_PREFIXED, AGENT) or bool(CLASS_NAME.fullmatch(name))


def is_served(name: str) -> bool:
    """Whether it is the name of a model on a server."""
    prefix, colon, _ = name.partition(":")
    return not (colon and prefix in (*_PREFIXED, AGENT, STAND_IN)) and not is_plugin(name)


def model_class(name: str) -> type[LLMInterface]:
    prefix, colon, _ = name.partition(":")
    if colon and prefix in _PREFIXED:
        return _PREFIXED[prefix]
    return load_class(name, LLMInterface, {}) if is_plugin(name) else ChatModel  # type: ignore[type-abstract]
