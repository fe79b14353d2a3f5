"""`evolve doctor`: finds out what this machine has, by trying it."""

import json
import os
import platform
import tempfile
import time
from collections.abc import Iterator

from evolve.config.settings import ModelSettings, Settings
from evolve.errors import Fault, UserError
from evolve.execution.concurrency import run_to_completion
from evolve.propose.budget import cost_of
from evolve.propose.llm.models import KEY_VARIABLE, ChatModel, is_served
from evolve.propose.llm.requests import clean
from evolve.propose.registry import model_names
from evolve.providers.client import Listener
from evolve.providers.endpoints import PROVIDERS
from evolve.records import Completion, Prompt, Usage
from evolve.sandbox import Died, Overtime, Profile, Sandbox, landlock
from evolve.system.machine import cores
from evolve.tasks.base import Check
from evolve.tasks.registry import registered, task_class


def examine() -> Iterator[Check]:
    yield Check("python", True, f"{platform.python_version()} on {platform.platform()}, {cores()} cores")
    yield _sandbox()
    yield _docker()
    variables = [name for provider in PROVIDERS.values() for name in provider.key_variables if os.environ.get(name)]
    if variables:
        yield Check("model key", True, f"{', '.join(variables)} is set; it is used only when you name a model")
    else:
        yield Check("model key", None, f"{KEY_VARIABLE} is not set; mutation and local servers need none")
    for check in dict.fromkeys(check for name in registered() for check in task_class(name).checks):
        yield check()


def examine_models(settings: Settings) -> Iterator[Check]:
    """Makes one tiny request to each model, and says what it found."""
    for name in settings.model.names:
        if not (is_served(name) and name in model_names(settings.model)):
            raise UserError(f"{name} is not a model on a server; to try it, use `evolve run --iterations 1`")
    for name in settings.model.names:
        yield from run_to_completion(_try_model(name, settings.model.model_copy(update={"retries": 0})))


async def _try_model(name: str, settings: ModelSettings) -> list[Check]:
    try:
        model = ChatModel(name, settings)
    except UserError as error:
        return [Check("model", False, str(error))]
    endpoint, began = model.endpoint, time.monotonic()
    key = f"the key in {endpoint.key_variable}" if os.environ.get(endpoint.key_variable) else "no key"
    checks = [Check("model", True, f"{endpoint.model} at {endpoint.url}, with {key}")]
    model.listener = Listener(note=lambda text: checks.append(Check("server", True, text)))
    try:
        reply = await model.complete(Prompt("You are a helpful assistant.", "Reply with the one word: ready"))
    except Fault as error:
        return [*checks, Check("reply", False, str(error))]
    finally:
        await model.close()
    said = clean(reply.text).strip()
    why_none = reply.refusal or ("it reached model.max_tokens first" if reply.cut_off else "it is empty")
    answer = f"{said[:60]!r}, in {time.monotonic() - began:.1f} s" if said else f"no answer: {clean(why_none)}"
    tokens = f"{reply.prompt_tokens} in, {reply.completion_tokens} out, of which {reply.thinking_tokens} thinking"
    return [*checks, Check("reply", bool(said), answer), Check("tokens", True, tokens), _price(name, reply, settings)]


def _price(name: str, reply: Completion, settings: ModelSettings) -> Check:
    of_prompt, of_reply = (cost_of(Usage(name, Completion("", *counts)), settings) for counts in ((1000, 0), (0, 1000)))
    if of_prompt is not None and of_reply is not None:
        return Check("price", True, f"USD {of_prompt * 1000:g} in and {of_reply * 1000:g} out, for a million tokens")
    if reply.cost is not None:
        return Check("price", True, f"the server gives each request's cost; this one was USD {reply.cost:g}")
    return Check("price", None, "unknown; model.prices can give it")


def _sandbox() -> Check:
    try:
        with Sandbox() as sandbox, tempfile.NamedTemporaryFile() as private:
            sandbox.check()
            with sandbox.spawn(Profile("evolve.sandbox.probe:serve")) as process:
                escapes = json.loads(process.ask(private.name.encode(), 10_000_000))
    except (Fault, Died, Overtime) as error:
        return Check("sandbox", False, str(error) or "the probe did not answer")
    if escapes:
        return Check("sandbox", False, f"a probe could {' and '.join(escapes)}; do not run untrusted programs here")
    mechanism = "Docker" if sandbox.name == "docker" else f"Landlock {landlock.abi()}"
    return Check("sandbox", True, f"{mechanism} and seccomp refused a probe files, sockets and signals")


def _docker() -> Check:
    from evolve.sandbox.docker.engine import connect

    try:
        with connect(patience=0) as client:
            return Check("docker", True, f"engine {client.version()['Version']}, for --sandbox docker")
    except Fault as error:
        return Check("docker", None, str(error))
