import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evolve.config.reading import parse_assignments, read_config
from evolve.errors import UserError


def read(folder, text):
    path = folder / "config.yaml"
    path.write_text(text)
    return read_config(path)


def doubling(template):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {template.replace('@', f'*a{n}')}\n" for n in range(18))


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("model:\n  token_budget: 100\nmodel:\n  concurrency: 2", "model is repeated, at lines 1 and 3"),
        ("seed: 1\n'seed': 1", "seed"),
        ("llm:\n  models:\n  - {name: a, name: b}", "llm.models.name"),
        ("model.token_budget: 1\nmodel: {token_budget: 2}", "model.token_budget"),
        ("arms: {a: {task: {games: 2}, task.games: 4}}", "arms.a.task.games"),
        ("model.extra.a: 1\nmodel: {extra: {b: 2}}", "model.extra"),
        ("task: {<<: {a: 1, a: 2}}", "task.a"),
        ("task: {1: a, '1': b}", "task.1"),
    ],
)
def test_a_repeated_key_is_named(tmp_path, text, key):
    with pytest.raises(UserError, match=f"the key {key}"):
        read(tmp_path, text)


def test_anchors_merges_and_dotted_keys_still_work(tmp_path):
    text = """
    a: &a {x: 1, y: 2}
    b: &b {<<: *a, y: 3}
    c: {<<: [*b, *a], z: *a}
    model.weights: {gpt-4.1: 1, gpt-4: 2}
    model: {concurrency: !!int "2"}
    day: 2024-02-29
    """
    assert read(tmp_path, text) == yaml.safe_load(text)
    assert read(tmp_path, "bias: {50256: -100}") == {"bias": {"50256": -100}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (doubling("[@, @]"), "more than 50,000 keys and values"),
        (doubling("{<<: [@, @]}"), "more than 50,000 keys and values"),
        (f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 500}]", "more than 4,000,000 characters"),
        ("a: &a [*a]", "refers to itself"),
        ("a: &a {<<: *a}", "refers to itself"),
        ("a: " + "[" * 400 + "]" * 400, "nested more than 64"),
        ("a: 2024-13-45", "not a valid timestamp"),
        ("a: " + "9" * 5000, "more than 100 digits"),
        ("a: !!bool maybe", "not a valid bool"),
        ("a: !!int ''", "not a valid int"),
        ("a: !!binary aGk=", "!!binary"),
        ("a: !!set {b}", "!!set"),
        ("a: !!python/name:os.getcwd ''", "python/name"),
        ("? [a]\n: 1", "not text"),
        ("1: a", "not text"),
        ("a: {on: 1}", "not text"),
        ("a: 1\n---\nb: 2", "another document"),
        ('a: "\\UFFFFFFFF"', "not valid YAML"),
        ('a: "\\ud800"', "not a character"),
        ("a: \0", "not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_odd_yaml_is_refused_in_one_line(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        read(tmp_path, text)
    assert "\n" not in str(refusal.value)
    assert "config.yaml" in str(refusal.value)


@pytest.mark.parametrize(
    ("assignments", "cause"),
    [
        (["model={token_budget: 1, token_budget: 2}"], "--set model.*token_budget is repeated"),
        (["model={token_budget: 1}", "model={concurrency: 2}"], "drop model.token_budget"),
        (["starts=[&a [*a]]"], "refers to itself"),
        (["starts=[2024-13-45]"], "not a valid timestamp"),
    ],
)
def test_assignments_are_checked_as_files_are(assignments, cause):
    with pytest.raises(UserError, match=cause):
        parse_assignments(assignments)


def test_a_later_assignment_wins():
    assert parse_assignments(["seed=1", "seed=2"]) == {"seed": "2"}


KEYS = st.text("ab1 :-", min_size=1)
SCALARS = st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("a1 :#\n'\\\0é")


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=10))
def test_whatever_is_written_is_read_back(value):
    text = yaml.safe_dump([value], default_flow_style=True)
    assert parse_assignments([f"key={text}"]) == {"key": [value]}
