"""Candidates of several files: reading them, editing them, mutating them, storing them and showing them."""

import re
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve import api, project
from evolve.errors import Unusable, UserError
from evolve.project import File
from evolve.propose.llm.edits.project_edits import edit
from evolve.source.languages import PYTHON
from evolve.storage.project_folders import read_folder
from evolve.tokens import estimate_tokens
from tests.helpers import command, diff, task_folder

EVALUATOR = """
import sys

def evaluate(folder):
    sys.path.insert(0, folder)
    from pkg import total
    return total
"""
FILES = {"pkg/__init__.py": "from pkg.a import a\nfrom pkg.b import b\n\ntotal = a + b\n"}
FILES |= {"pkg/a.py": "a = 1\n", "pkg/b.py": "b = 10\n"}
PARENT = project.join(File(*item) for item in FILES.items())


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def make_project(lab, files=FILES, evaluator=EVALUATOR):
    (lab.task / "initial_program.py").unlink()
    task_folder(lab.task, evaluator, None)
    return write(lab.task / "initial_program", files)


def texts(source):
    return {file.name: file.text for file in project.files_of(source).values()}


@pytest.mark.slow
@given(st.dictionaries(st.from_regex(r"[a-z]{1,3}(/[a-z]{1,3})?\.py", fullmatch=True), st.text("a\n@ "), min_size=1))
def test_a_project_keeps_every_file_exactly(files):
    assert texts(project.join(File(*item) for item in files.items())) == files


def test_a_folder_as_people_keep_it_reads_as_a_clean_one(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("secret")
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in FILES.items()}
    clutter = dict.fromkeys([".git/config", "pkg/__pycache__/a.pyc", "pkg/a.py~", "env/pyvenv.cfg", ".DS_Store"], "x")
    folder = write(tmp_path / "my project", saved | clutter | {"logo.png": b"\x89PNG\0", "big.txt": "x" * 300_000})
    (folder / "link.txt").symlink_to(secret)
    assert read_folder(folder) == (PARENT, ["big.txt", "link.txt", "logo.png"])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({f"{number}.py": "" for number in range(1001)}, "1,000 files"),
        ({f"{number}.py": "x" * 190_000 for number in range(22)}, "4 MB"),
        ({".hidden": "x"}, "no text file"),
        ({"a.txt": "x\n@@@ FILE b\n"}, "kept for parting files"),
    ],
)
def test_a_folder_past_a_limit_is_refused(tmp_path, files, cause):
    with pytest.raises(UserError, match=cause):
        read_folder(write(tmp_path, files))


@pytest.mark.parametrize(
    "heading",
    ["pkg/a.py", "`pkg/a.py`", "**pkg/a.py**", "### File: pkg/a.py", "./pkg/a.py:", "# pkg/a.py\n```python", "So:"],
)
def test_an_edit_names_its_file_as_models_write_it(heading):
    reply = f"More.\n\n{heading}\n{diff('a = 1', 'a = 2')}{diff('a = 2', 'a = 3') if heading != 'So:' else ''}"
    reasoning, source = edit(reply, PARENT, False, 1000)
    assert texts(source) == FILES | {"pkg/a.py": "a = 2\n" if heading == "So:" else "a = 3\n"}
    assert "pkg" not in reasoning


def test_a_reply_may_add_files_and_give_whole_ones():
    added = f"pkg/c.py\n{diff('', 'c = 5')}\npkg/b.py\n{diff('b = 10', 'from pkg.c import c as b')}"
    whole = "pkg/c.py\n```python\nc = 5\n```\n**pkg/b.py**\n```python\nfrom pkg.c import c as b\n```"
    expected = FILES | {"pkg/c.py": "c = 5\n", "pkg/b.py": "from pkg.c import c as b\n"}
    assert texts(edit(added, PARENT, False, 1000).code) == texts(edit(whole, PARENT, False, 1000).code) == expected


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (f"pkg/b.py\n{diff('b = 11', 'b = 12')}", "in pkg/b.py, the SEARCH text of block 2"),
        (f"pkg/b.py\n{diff('b = 10', 'b = (')}", "pkg/b.py does not parse"),
        (f"pkg/c.py\n{diff('c = 1', 'c = 2')}", "has no file pkg/c.py"),
        (f"../evaluator.py\n{diff('', 'x = 1')}", "not a path inside the project"),
        (f"/tmp/x.py\n{diff('', 'x = 1')}", "not a path inside the project"),
        (f"pkg/a.py/x.py\n{diff('', 'x = 1')}", "both a file and a folder"),
        (f"pkg/c.txt\n{diff('', '@@@ FILE ../x')}", "kept for parting files"),
        (f"pkg/c.txt\n{diff('', 'x' * 1500)}", "the limit"),
    ],
)
def test_one_bad_edit_refuses_them_all(second, cause):
    with pytest.raises(Unusable, match=cause):
        edit(f"pkg/a.py\n{diff('a = 1', 'a = 2')}\n{second}", PARENT, False, 1000)


def test_markers_in_one_file_fix_the_others_but_not_those_that_children_add():
    marked = "# EVOLVE-BLOCK-START\na = 1\n# EVOLVE-BLOCK-END\nfixed = 0\n"
    parent = project.join(File(*item) for item in (FILES | {"pkg/a.py": marked}).items())
    for reply, cause in (("pkg/b.py\n" + diff("b = 10", "b = 9"), "may not change"),
                         ("pkg/a.py\n" + diff("fixed = 0", "fixed = 1"), "outside the EVOLVE-BLOCK")):  # fmt: skip
        with pytest.raises(Unusable, match=cause):
            edit(reply, parent, False, 1000)
    child = edit("pkg/c.py\n" + diff("", "c = 1"), parent, False, 1000).code
    assert texts(edit("pkg/c.py\n" + diff("c = 1", "c = 2"), child, False, 1000).code)["pkg/c.py"] == "c = 2\n"


def test_duplicates_are_found_in_each_files_own_language():
    def fingerprint(python, c, name="b.c"):
        return PYTHON.fingerprint(project.join([File("a.py", python), File(name, c)]))

    assert fingerprint("a = 1", "int b;") == fingerprint("a = 1  # one", "int b; // two")
    assert (
        len({fingerprint("a = 1", "int b;"), fingerprint("a = 1", "int c;"), fingerprint("a = 1", "int b;", "c.c")})
        == 3
    )


@pytest.mark.slow
def test_a_model_evolves_a_project_which_is_stored_once_exported_and_forked(lab, tmp_path):
    evaluator = EVALUATOR.replace("return total", "return total + len(open(folder + '/data.bin', 'rb').read())")
    make_project(lab, FILES | {"data.bin": b"\0\0"}, evaluator)
    lab.run("Up.\npkg/a.py\n" + diff("a = 1", "a = 2"), prompt__context="evaluator.py", prompt__repair=False)
    status = lab.step("pkg/b.py\n" + diff("b = 10", "b = 20"), "pkg/b.py\n" + diff("b = 20", "b = 20  # the same"))
    assert (status.start.score, status.best.score, status.failed) == (13, 24, 1)
    assert all(text.strip() in lab.model.prompts[0] for text in (*FILES.values(), evaluator))
    expected = FILES | {"pkg/a.py": "a = 2\n", "pkg/b.py": "b = 20\n"}
    command("evolve", "export", lab.path, "--out", tmp_path / "out")
    api.fork(lab.path, tmp_path / "fork", top=1)
    for folder in (lab.path / "best", tmp_path / "out", tmp_path / "fork/best"):
        assert texts(read_folder(folder)[0]) == expected
    assert texts(status.best_source) == expected
    assert api.evaluate(lab.task, tmp_path / "out").score == 24
    with pytest.raises(UserError, match="give the whole folder"):
        api.add(lab.path, tmp_path / "out/pkg/a.py")
    with sqlite3.connect(lab.path / "run.db") as database:
        assert database.execute("SELECT count(*) FROM files").fetchone() == (len(FILES) + 3,)
    (lab.path / "best/pkg/a.py").write_text("a = 'my own edit'\n")
    api.resume(lab.path, iterations=0)
    assert (lab.path / "kept-1-best/pkg/a.py").read_text() == "a = 'my own edit'\n"
    assert texts(read_folder(lab.path / "best")[0]) == expected


@pytest.mark.parametrize("proposer", ["mutation", "tune"])
def test_marked_constants_change_in_every_file_and_plain_numbers_do_not(lab, proposer):
    make_project(lab, FILES | {"pkg/a.py": "a = 1  # tune 1..50\n", "pkg/b.py": "b = 1  # tune 1..50\nc = 77\n"})
    settings = {"iterations": 40, "workers": 1, "model.names": proposer, "search.tune_trials": 18}
    best = texts(api.run(lab.task, lab.path, settings=settings).best_source)
    assert "a = 1 " not in best["pkg/a.py"] and "b = 1 " not in best["pkg/b.py"] and "c = 77" in best["pkg/b.py"]


@pytest.mark.slow
def test_prompts_of_a_large_project_fit_and_show_other_files_each_time(lab):
    many = {f"pkg/module_{number}.py": f"value_{number} = 1\n" + "# filler\n" * 200 for number in range(200)}
    make_project(lab, FILES | many)
    lab.run(*["pkg/a.py\n" + diff("a = 1", "a = 2")] * 2, prompt__max_tokens=6000, prompt__repair=False)
    api.hint(lab.path, "Look at module_123.py.")
    lab.step("pkg/b.py\n" + diff("b = 10", "b = 11"))
    assert max(map(estimate_tokens, lab.model.prompts)) <= 6000
    shown = [frozenset(re.findall(r"value_(\d+) =", prompt)) for prompt in lab.model.prompts]
    assert len(set(shown)) == 3 and min(map(len, shown)) >= 3 and "123" in shown[2]
