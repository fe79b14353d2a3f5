"""Every key that a command of a release printed with `--json` is still printed, with the same type."""

import shutil

import pytest

from tests.release import json_cases
from tests.release.support import recorded

KEYS = recorded("json-keys.json")
SLOW_CASES = [pytest.param(case, marks=pytest.mark.slow) for case in json_cases.SLOW]


@pytest.mark.parametrize("case", [*json_cases.QUICK, *SLOW_CASES])
def test_a_command_prints_the_keys_that_it_did(case, tmp_path, monkeypatch, own_cache):
    if "ale:" in json_cases.COMMAND_LINES[case] and not shutil.which("g++"):
        pytest.skip("needs g++")
    json_cases.write_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)
    now = json_cases.printed_keys(case)
    breaks = [json_cases.key_breaks(keys[case], now) for keys in KEYS.values() if case in keys]
    assert breaks, "no release recorded this case"
    assert not any(breaks), breaks


def test_every_command_that_had_json_has_a_case():
    flags = {flag for interface in recorded("interface.json").values() for flag in interface["commands"]}
    commands = {flag.removesuffix(" --json") for flag in flags if flag.endswith("--json")}
    assert commands == {" ".join(line.split()[:2]) for line in json_cases.COMMAND_LINES.values()}


@pytest.mark.parametrize(
    ("printed", "breaks"),
    [
        ({"rows": [{"score": 2.5, "cost": 1, "added": "fine"}]}, []),
        ({"rows": [{"points": 2, "cost": None}]}, ["$.rows[].score is gone"]),
        ({"rows": [{"score": "2", "cost": None}]}, ["$.rows[].score was a number and is now a string"]),
    ],
)
def test_the_check_allows_new_keys_and_nothing_else(printed, breaks):
    old = json_cases.key_types({"rows": [{"score": 1, "cost": None}]})
    assert json_cases.key_breaks(old, json_cases.key_types(printed)) == breaks
