"""Finds a model's address, key and options, given its name and the settings."""

import os
import re
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from evolve.config.settings import ModelSettings, OneModel
from evolve.errors import UserError
from evolve.system.keys import KEY_VARIABLE, read_key


class Provider(NamedTuple):
    address: str
    key_variables: tuple[str, ...] = ()
    """Where its key is looked for. A provider with none is a server on this machine."""


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", (KEY_VARIABLE,)),
    "anthropic": Provider("https://api.anthropic.com/v1", ("ANTHROPIC_API_KEY",)),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", ("GEMINI_API_KEY", "GOOGLE_API_KEY")),
    "azure": Provider("", ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY")),
    "openrouter": Provider("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
    "deepseek": Provider("https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",)),
    "mistral": Provider("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
    "groq": Provider("https://api.groq.com/openai/v1", ("GROQ_API_KEY",)),
    "together": Provider("https://api.together.xyz/v1", ("TOGETHER_API_KEY",)),
    "xai": Provider("https://api.x.ai/v1", ("XAI_API_KEY",)),
    "ollama": Provider("http://127.0.0.1:11434/v1"),
    "lmstudio": Provider("http://127.0.0.1:1234/v1"),
    "vllm": Provider("http://127.0.0.1:8000/v1"),
}

_PROVIDER_OF_FAMILY = {
    "claude": "anthropic", "gemini": "gemini", "deepseek": "deepseek", "mistral": "mistral", "codestral": "mistral",
    "grok": "xai",
}  # fmt: skip
_AZURE_ADDRESS_VARIABLE = "AZURE_OPENAI_ENDPOINT"
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_OPENAI_KEY_PREFIXES = ("sk-proj-", "sk-svcacct-")
_NAME_AT_URL = re.compile(r"(.*?)@(https?://.*)", re.DOTALL)
_NAME_AT_HOST = re.compile(r".+@[\w.-]+(:\d+|/v\d).*")


@dataclass(frozen=True)
class Endpoint:
    name: str
    """The name that the user gave."""
    model: str
    """The name that its server knows."""
    url: str
    provider: str
    """One of `PROVIDERS`, or an empty string for any other server."""
    key_variable: str
    """The environment variable that holds its key, or an empty string if it is sent none."""
    settings: ModelSettings
    """The settings of all models, with this one's own in their place."""

    @property
    def is_hosted(self) -> bool:
        """Whether it is at a provider that we know to need a key."""
        return bool(self.provider and PROVIDERS[self.provider].key_variables)

    def headers(self) -> dict[str, str]:
        """Returns the headers that carry its key. Raises `UserError` if it needs a key that is not set."""
        key = read_key(self.key_variable) if self.key_variable else ""
        if not key and (self.is_hosted or self.key_variable not in ("", KEY_VARIABLE)):
            raise UserError(
                f"the model {self.name} needs a key in {self.key_variable}, or --base-url for a server of your own"
            )
        if self.provider == "azure":
            return {"api-key": key}
        headers = {"Authorization": f"Bearer {key or 'none'}"}
        if self.key_variable == KEY_VARIABLE:
            account = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
            headers |= {header: os.environ[name] for header, name in account.items() if os.environ.get(name)}
        return headers

    def url_of(self, path: str) -> str:
        """Returns the address of one operation. A query, such as Azure's `api-version`, stays at the end."""
        parts = urlsplit(self.url)
        return parts._replace(path=f"{parts.path.rstrip('/').removesuffix('/chat/completions')}/{path}").geturl()


def endpoint_of(name: str, settings: ModelSettings) -> Endpoint:
    """The address is the first of: the name's `@URL`, the model's own, that of all models, and its provider's."""
    model, url = split_address(name)
    own = settings.per_model.get(name) or settings.per_model.get(model) or OneModel()
    model, url, provider = own.model or model, url or own.base_url or "", own.provider
    if provider and provider not in PROVIDERS:
        raise UserError(f"the provider of {name} cannot be {provider!r}; choose from {', '.join(PROVIDERS)}")
    shared = shared_address(settings)
    if not (url or provider):
        url = shared or ""
    if not url:
        provider, model = (provider, model) if provider else _split_provider(model)
        url = PROVIDERS[provider].address or _azure_address(name)
    provider = provider or provider_at(url)
    key_variable = own.key_variable or _key_variable(provider, is_shared=same_address(url, shared))
    changes = own.model_dump(include=set(ModelSettings.model_fields), exclude_none=True)
    changes["extra"] = settings.extra | own.extra
    return Endpoint(name, model, url, provider, key_variable, settings.model_copy(update=changes))


def split_address(name: str) -> tuple[str, str]:
    """Returns the two parts of `NAME@URL`. Other names may hold an `@` too, and have no address."""
    if found := _NAME_AT_URL.fullmatch(name):
        model, url = found[1].strip(), found[2].strip()
        if not (model and _host(url)):
            raise UserError(f"{name} must be NAME@URL, as in qwen3@http://localhost:8000/v1")
        if "@" in urlsplit(url).netloc:
            raise UserError(f"the address of {model} holds a password, which would be stored; use its key_variable")
        return model, url
    if _NAME_AT_HOST.fullmatch(name):
        raise UserError(f"the address in {name} must begin with http:// or https://")
    return name, ""


def shared_address(settings: ModelSettings) -> str | None:
    """Returns the address that the user gave for all models."""
    return settings.base_url or os.environ.get("OPENAI_BASE_URL")


def same_address(first: str | None, second: str | None) -> bool:
    return bool(first and second and first.rstrip("/") == second.rstrip("/"))


def provider_at(url: str) -> str:
    """Returns the hosted provider that an address belongs to, or an empty string."""
    if not url.startswith("https://"):
        return ""
    host = _host(url)
    if host.endswith(_AZURE_HOSTS):
        return "azure"
    hosted = {_host(each.address): name for name, each in PROVIDERS.items() if each.address and each.key_variables}
    return hosted.get(host, "")


def is_loopback(url: str) -> bool:
    return _host(url) in ("localhost", "127.0.0.1", "::1")


def _host(url: str) -> str:
    """Returns the host of an address, or an empty string if the address is malformed."""
    try:
        parts = urlsplit(url)
        return (parts.hostname or "") if parts.port != 0 else ""
    except ValueError:
        return ""


def _split_provider(name: str) -> tuple[str, str]:
    """Returns the provider and the model for `provider/model`, or for a bare name such as `claude-...`."""
    prefix, slash, model = name.partition("/")
    if slash and prefix.lower() in PROVIDERS:
        return prefix.lower(), model
    return _PROVIDER_OF_FAMILY.get(name.partition("-")[0], "openai"), name


def _azure_address(name: str) -> str:
    resource = os.environ.get(_AZURE_ADDRESS_VARIABLE, "").strip().rstrip("/")
    if not _host(resource):
        raise UserError(f"{name} needs {_AZURE_ADDRESS_VARIABLE}, as in https://RESOURCE.openai.azure.com")
    return f"{resource.removesuffix('/openai/v1')}/openai/v1"


def _key_variable(provider: str, *, is_shared: bool) -> str:
    """A provider gets its own key. `OPENAI_API_KEY` also serves the address that was given for all models.

    It does not if that is another provider's, and the key is plainly one of OpenAI's.
    """
    own = PROVIDERS[provider].key_variables if provider else ()
    if found := next((variable for variable in own if read_key(variable)), ""):
        return found
    general = read_key(KEY_VARIABLE)
    if is_shared and (not own or (general and not general.startswith(_OPENAI_KEY_PREFIXES))):
        return KEY_VARIABLE
    return own[0] if own else ""
