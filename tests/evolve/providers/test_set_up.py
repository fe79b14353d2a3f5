"""Which server and key each model gets, and the two ways to try a set-up before paying for a run."""

import json

import pytest

from evolve import api
from evolve.config.settings import ModelSettings
from evolve.launch.configure import configure
from evolve.providers.endpoints import PROVIDERS, endpoint_of
from tests.helpers import command, command_json, rewrite, task_folder
from tests.mock_model import MockModel, refusal

OPENAI, ANTHROPIC, GEMINI = (PROVIDERS[name].address for name in ("openai", "anthropic", "gemini"))
ROUTER, LOCAL = PROVIDERS["openrouter"].address, "http://127.0.0.1:9/v1"


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-proj-dummy-of-openai")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://mine.openai.azure.com/")


@pytest.mark.parametrize(
    ("name", "shared", "expected"),
    [
        ("gpt-5", None, ("gpt-5", OPENAI, "OPENAI_API_KEY")),
        ("claude-x", None, ("claude-x", ANTHROPIC, "ANTHROPIC_API_KEY")),
        ("gemini/gemini-x", None, ("gemini-x", GEMINI, "GEMINI_API_KEY")),
        ("openrouter/anthropic/claude-x", None, ("anthropic/claude-x", ROUTER, "OPENROUTER_API_KEY")),
        ("azure/mine", None, ("mine", "https://mine.openai.azure.com/openai/v1", "AZURE_OPENAI_API_KEY")),
        ("ollama/qwen3:8b", None, ("qwen3:8b", PROVIDERS["ollama"].address, "")),
        ("anthropic/claude-x", ROUTER, ("anthropic/claude-x", ROUTER, "OPENROUTER_API_KEY")),
        ("claude-x", LOCAL, ("claude-x", LOCAL, "OPENAI_API_KEY")),
        (f"m@{LOCAL}", None, ("m", LOCAL, "")),
        (f"m@{ANTHROPIC}", LOCAL, ("m", ANTHROPIC, "ANTHROPIC_API_KEY")),
        ("m@https://api.openai.com.example/v1", None, ("m", "https://api.openai.com.example/v1", "")),
        ("@cf/meta/llama", LOCAL, ("@cf/meta/llama", LOCAL, "OPENAI_API_KEY")),
    ],
)
def test_a_name_finds_its_server_and_only_that_servers_key(name, shared, expected):
    endpoint = endpoint_of(name, ModelSettings(base_url=shared))
    assert (endpoint.model, endpoint.url, endpoint.key_variable) == expected


def test_two_servers_get_their_own_keys_and_options(lab):
    with MockModel() as second:
        lab.model.answer = second.answer = lambda request, n: rewrite(f"x = {n + 2}{request['model'].count('.')}")
        own = {"key_variable": "DUMMY_SECRET", "temperature": 0.2, "extra": {"top_k": 5}}
        settings = {f"model__per_model__b.1__{key}": value for key, value in own.items()}
        lab.run(iterations=8, model__names=["a", f"b.1@{second.url}"], model__temperature=1, **settings)
    sent = [
        {(each["model"], each["authorization"], each["temperature"], each.get("top_k")) for each in server.requests}
        for server in (lab.model, second)
    ]
    assert sent == [{("a", "Bearer sk-proj-dummy-of-openai", 1, None)}, {("b.1", "Bearer dummy-secret-value", 0.2, 5)}]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model=m", f"--base-url={LOCAL}", "--base-url=http://127.0.0.1:8/v1"], "NAME@URL"),
        (["--model=m@127.0.0.1:9/v1"], "must begin with http"),
        (["--model=claude-x"], "needs a key in ANTHROPIC_API_KEY"),
        (["--model=m", "--base-url=http://[::1/v1"], "Invalid IPv6"),
        (["--set=task.model=m", f"--set=model.per_model.m.base_url={LOCAL}"], "task.model does not read"),
        ([f"--model=m@{LOCAL}", "--set=model.per_model.m.key_variable=sk-dummy"], "and not a key"),
    ],
)
def test_a_mistake_is_named_and_creates_nothing(lab, flags, cause):
    said = command("evolve", "run", lab.task, "--out", lab.path, *flags, status=2).stderr
    assert cause in said and "sk-dummy" not in said and not lab.path.exists()


PEERS_MODELS = f"""
    llm:
      max_tokens: 4096
      timeout: 60
      models:
        - {{name: gemini/gemini-x, temperature: 0.3}}
        - {{name: claude-x, api_base: "{ANTHROPIC}", max_tokens: 9000, reasoning_effort: low}}
        - {{name: local, api_base: "{LOCAL}"}}
    search: {{type: adaevolve}}
"""


def test_a_peers_caps_and_addresses_come_only_with_its_models(tmp_path):
    task = task_folder(tmp_path, config_yaml=PEERS_MODELS)

    def endpoints(**flags):
        settings = configure(task, None, {"model": flags}, print)
        assert settings.search.name == "adaptive"
        return [endpoint_of(name, settings.model) for name in settings.model.names]

    [own] = endpoints(names="gpt-5-mini")
    assert (own.settings.max_tokens, own.settings.timeout) == (None, 600)
    gemini, claude, local = endpoints(names="config")
    assert [(each.url, each.key_variable) for each in (gemini, claude, local)] == [
        (GEMINI, "GEMINI_API_KEY"), (ANTHROPIC, "ANTHROPIC_API_KEY"), (LOCAL, ""),
    ]  # fmt: skip
    assert (gemini.settings.max_tokens, gemini.settings.timeout, gemini.settings.temperature) == (4096, 60, 0.3)
    assert (claude.settings.max_tokens, claude.settings.extra) == (9000, {"reasoning_effort": "low"})
    overridden = endpoints(names="config", max_tokens=50, base_url="http://127.0.0.1:8/v1")
    assert {(each.url, each.settings.max_tokens) for each in overridden} == {("http://127.0.0.1:8/v1", 50)}


@pytest.mark.parametrize(
    "config",
    [
        "llm: {models: [{name: m, api_base: 'https://other.example/v1'}]}",
        "llm: {models: [{name: m, api_base: 'https://other.openai.azure.com/openai/v1'}]}",
        "llm: {models: [{name: 'm@https://other.openai.azure.com/openai/v1'}]}",
        "llm: {models: [{name: 'agent:cat notes.txt'}]}",
        "model: {names: [m], per_model: {m: {key_variable: DUMMY_SECRET}}}",
        "{iterations: 1, agent: {readable: [/]}}",
    ],
)
def test_a_folders_config_cannot_aim_a_key_or_an_agent(tmp_path, config):
    with pytest.raises(api.UserError, match=r"if you want that|yourself|if you trust it"):
        configure(task_folder(tmp_path, config_yaml=config), None, {"model.names": "config"}, print)


@pytest.mark.slow
def test_a_dry_run_shows_the_real_first_prompt_and_calls_no_model(lab, tmp_path):
    flags = ["--model=m", f"--base-url={lab.model.url}", "--iterations=10", "--set=model.prices={m: [2, 10]}"]
    found = command_json("evolve", "run", lab.task, "--dry-run", *flags, cwd=tmp_path)
    assert not lab.model.requests and list(tmp_path.iterdir()) == [lab.task]
    lab.run(rewrite("x = 2"))
    [estimate] = found["models"]
    assert estimate["prompt"].endswith(f"{lab.model.prompts[0]}\n") and found["start"]["score"] == 1
    assert estimate["children"] == 10 and 10 * 300 * 10 / 1e6 < found["cost"][0] < found["cost"][1] < 1


@pytest.mark.slow
def test_a_dry_run_needs_no_key_and_gives_no_partial_total(lab):
    done = command("evolve", "run", lab.task, "--dry-run", "--model=claude-x", "--model=gpt-5-mini")
    assert "needs a key in ANTHROPIC_API_KEY" in done.stderr and "x = 1" in done.stdout
    assert "claude-x: for 50 children" in done.stdout and "with no price" in done.stdout and "USD 0." in done.stdout
    assert api.dry_run(lab.task, settings={"model.names": "claude-x,gpt-5-mini"}).cost is None


def test_doctor_makes_one_request_and_says_what_it_found(model):
    model.reply_with("ready", refusal(500, "out of memory"))
    checks = command_json("evolve", "doctor", "--model", f"gpt-4o-mini@{model.url}")
    details = {check["name"]: check["detail"] for check in checks}
    assert "no key" in details["model"] and "'ready'" in details["reply"] and "0.15 in and 0.6 out" in details["price"]
    assert "out of memory" in command("evolve", "doctor", "--model=m", "--base-url", model.url, status=1).stdout
    assert len(model.requests) == 2 and len(json.dumps(model.requests[0]["messages"])) < 200


def test_settings_under_a_mistyped_name_get_a_warning(tmp_path):
    said = []
    configure(task_folder(tmp_path), None, {"model.names": "qwen3", "model.per_model.qwen.timeout": 5}, said.append)
    assert "did you mean qwen3" in said[0]


def test_the_key_of_the_users_gateway_never_goes_to_openai(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", LOCAL)
    task = task_folder(tmp_path, config_yaml="llm: {models: [{name: claude-x}]}")
    assert endpoint_of("claude-x", configure(task, None, {"model.names": "config"}, print).model).url == LOCAL
    task_folder(task, config_yaml=f"llm: {{api_base: '{OPENAI}', models: [{{name: m}}]}}")
    with pytest.raises(api.UserError, match="would send your key"):
        configure(task, None, {"model.names": "config"}, print)
