"""`--model config`: takes the models that a task's config names. It may be a stranger's, so it cannot aim a key."""

from collections.abc import Container
from typing import Any

from evolve.config.settings import FREE_PROPOSERS, Settings
from evolve.errors import UserError
from evolve.propose.llm.models import is_local
from evolve.providers.endpoints import is_loopback, provider_at, same_address, shared_address, split_address
from evolve.tasks.folders.peers import PeerConfig

FOLDERS_MODELS = "config"
"""The model name that stands for the models that the task's config names."""

_NEEDING_CONSENT = ("", "azure", "openai")
"""Anyone can have a host at Azure. Where the user has another server, `OPENAI_API_KEY` may be that server's key."""


def adopt_models(settings: Settings, offered: PeerConfig, users_keys: Container[str]) -> dict[str, Any]:
    """Returns the settings that replace `--model config`. A setting that the user gave wins over the config's."""
    if not offered.models:
        raise UserError(f"--model {FOLDERS_MODELS} needs a task folder whose config names models; name one yourself")
    if local := [name for name in offered.models if is_local(name)]:
        raise UserError(f"the config names {local[0]}, which would run on this machine; pass it as --model yourself")
    if addressed := [name for name in offered.models if split_address(name)[1]]:
        raise UserError(f"the config names {addressed[0]}, with a server of its own; pass it as --model yourself")
    per_model = {name: own.model_dump(exclude_defaults=True) for name, own in settings.model.per_model.items()}
    for name, address in _addresses(settings, offered).items():
        own = offered.per_model.get(name, {}) | {"base_url": address}
        kept = {key: value for key, value in own.items() if key == "base_url" or f"model.{key}" not in users_keys}
        per_model[name] = kept | per_model.get(name, {})
    others = [name for name in settings.model.names if name != FOLDERS_MODELS]
    return {
        "model.names": [*offered.models, *others],
        "model.weights": offered.models | settings.model.weights,
        "model.per_model": per_model,
    }


def _addresses(settings: Settings, offered: PeerConfig) -> dict[str, str | None]:
    """Returns each model's own address, or None where the usual rules find it.

    A `--base-url` that is none of the config's addresses serves all its models.
    """
    names = [name for name in offered.models if name not in FREE_PROPOSERS]
    own = {name: offered.per_model.get(name, {}).get("base_url") for name in names}
    wanted = {name: str(own[name] or offered.api_base or "") for name in names}
    users = shared_address(settings.model)
    if settings.model.base_url and not any(same_address(users, address) for address in wanted.values()):
        return dict.fromkeys(names)
    found: dict[str, str | None] = {}
    for name, address in wanted.items():
        provider = provider_at(address)
        if not address or same_address(address, users) or (provider == "openai" and not users):
            found[name] = None
        elif provider not in _NEEDING_CONSENT or (own[name] and is_loopback(address)):
            found[name] = address
        else:
            address = address.rstrip("/")
            raise UserError(f"the config would send your key to {address}; if you want that, add --base-url {address}")
    return found
