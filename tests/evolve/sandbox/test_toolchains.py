"""Ordinary compilers and runtimes work in the default sandbox. `.ci/run` installs each from Debian."""

import pytest

from tests.evolve.sandbox.programs import needs, shell

C = '#include <math.h>\n#include <stdio.h>\nint main() { printf("%.0f", sqrt(1764)); }'
CPP = """
#include <iostream>
#include <thread>
int main() { std::thread([] { std::cout << 42; }).join(); }
"""
RUST = """
fn main() {
    let echo = || std::process::Command::new("echo").env("PATH", "/bin").arg("42").output().unwrap().stdout;
    print!("{}", String::from_utf8(std::thread::spawn(echo).join().unwrap()).unwrap());
}
"""
CARGO = '[package]\nname = "answer"\nversion = "0.1.0"\nedition = "2021"\n'
JAVA = """
import java.nio.file.*;
public class Main {
    public static void main(String[] arguments) throws Exception {
        java.security.MessageDigest.getInstance("SHA-256").digest(java.util.UUID.randomUUID().toString().getBytes());
        System.out.print(Files.readString(Files.writeString(Path.of("answer"), "" + Answer.VALUE)));
    }
}
"""
NODE = """
require("crypto").randomBytes(8);
const answer = require("child_process").execFileSync("node", ["-p", "6 * 7"]);
const fs = require("fs");
fs.promises.writeFile("answer", answer).then(() => console.log(fs.readFileSync("answer", "utf8")));
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "files"),
    [
        pytest.param("cc -O2 main.c -lm && ./a.out", {"main.c": C}, marks=needs("cc"), id="c"),
        pytest.param("g++ -pthread main.cpp && ./a.out", {"main.cpp": CPP}, marks=needs("g++"), id="c++"),
        pytest.param("rustc main.rs && ./main", {"main.rs": RUST}, marks=needs("rustc"), id="rust"),
        pytest.param(
            "cargo run --offline --quiet", {"Cargo.toml": CARGO, "src/main.rs": RUST}, marks=needs("cargo"), id="cargo"
        ),
        pytest.param(
            "javac -d classes Main.java Answer.java && java -cp classes Main",
            {"Main.java": JAVA, "Answer.java": "class Answer { static int VALUE = 42; }"},
            marks=needs("javac"),
            id="java",
        ),
        pytest.param("node main.js", {"main.js": NODE}, marks=needs("node"), id="node"),
        pytest.param("Rscript main.r", {"main.r": "cat(stats::median(41:43))"}, marks=needs("Rscript"), id="r"),
    ],
)
def test_a_program_builds_and_runs_without_a_warning(sandbox, command, files):
    assert shell(sandbox, command, files) == "42"


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("cargo init --quiet answer", marks=needs("cargo"), id="cargo"),
        pytest.param("git init --quiet --initial-branch main answer", marks=needs("git"), id="git"),
    ],
)
def test_a_project_is_started_without_the_systems_git_settings(sandbox, command):
    assert shell(sandbox, f"{command} && ls -d answer") == "answer"


def test_the_rest_of_the_systems_settings_stay_closed(sandbox):
    assert shell(sandbox, "cat /etc/passwd").endswith("Permission denied")


def test_the_machines_free_memory_can_be_read(sandbox):
    assert shell(sandbox, "grep -o MemAvailable /proc/meminfo") == "MemAvailable"


def test_threadpoolctl_is_told_to_do_without_proc(sandbox):
    files = {"threadpoolctl.py": "_HAS_PROCFS = True"}
    assert shell(sandbox, "python -c 'import threadpoolctl; print(threadpoolctl._HAS_PROCFS)'", files) == "False"
