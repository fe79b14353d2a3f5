"""The task for a folder that brings its own Dockerfile and `evaluate.sh`."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ValidationError

from evolve.errors import UserError
from evolve.records import Job, Result
from evolve.sandbox import Died, Overtime, Sandbox
from evolve.system.bundles import FileBundle
from evolve.tasks.folders import environment, layout, profiles
from evolve.tasks.folders.scores import SCORE, clip, read_failure, read_metrics, reported_failure
from evolve.tasks.folders.task import FolderTask

_IN_THE_IMAGE = f"/benchmark/{layout.SCRIPT}"
_KILLED = 137


class _Verdict(BaseModel):
    status: str = "error"
    combined_score: float | None = None
    metrics: dict[str, Any] = {}
    artifacts: dict[str, Any] = {}


class ScriptTask(FolderTask):
    """Selection calls `evaluate.sh PROGRAM train`, and the closing measurement `evaluate.sh PROGRAM test`."""

    find_evaluator = staticmethod(layout.require_script)

    def measure(self, job: Job, sandbox: Sandbox) -> Result:
        from evolve.sandbox.docker.script import SCRATCH, run_script

        if sandbox.name != "docker":
            raise UserError(layout.NEEDS_DOCKER.format(self._contents.evaluator))
        settings = self.settings
        if settings.gpu or settings.model or settings.has_own_python:
            raise UserError("task.gpu, task.model, task.python and task.install do not go with a folder's Dockerfile")
        program = f"{SCRATCH}/evolved_program{self.language.extension}"
        try:
            status, stdout, stderr = run_script(
                sandbox.containers.cleaner,
                self._context,
                self._command(program, job),
                (program, job.source.encode(errors="replace")),
                profiles.caps(settings),
                settings.timeout,
                environment.variables(settings.env),
                self._layer,
            )
        except Overtime:
            return self._too_slow
        except Died as death:
            return Result.failure("error", str(death))
        return self._read_output(status, stdout, stderr.decode(errors="replace").strip(), job)

    def _command(self, program: str, job: Job) -> list[str]:
        return [_IN_THE_IMAGE, program, "test" if job.holdout else "train"]

    def _read_output(self, status: int, stdout: bytes, log: str, job: Job) -> Result:
        if status:
            return Result.failure("error", f"{layout.SCRIPT} {describe_exit(status)}\n{clip(log, 1000)}".strip())
        result = _read(stdout, log)
        if job.holdout:
            return replace(result, message=f"{result.message} ({layout.SCRIPT} in test mode)")
        return result

    @cached_property
    def _layer(self) -> tuple[FileBundle, str] | None:
        """Files and Dockerfile instructions to add to the task's image."""
        return None

    @cached_property
    def _context(self) -> FileBundle:
        """The image's build context. It is cached, so that a log that grows in the folder causes no rebuild."""
        return FileBundle({".": self._contents.evaluator.parent}, self._contents.private)


def describe_exit(status: int) -> str:
    return "was killed, perhaps for its memory" if status == _KILLED else f"exited with {status}"


def _read(stdout: bytes, log: str) -> Result:
    try:
        verdict = _Verdict.model_validate_json(stdout)
    except ValidationError:
        return Result.failure("error", f"{layout.SCRIPT} printed no verdict: {stdout[-300:].decode(errors='replace')}")
    artifacts = {
        name: value if isinstance(value, int | float) else str(value)
        for name, value in ({"stderr": log} | verdict.artifacts).items()
        if value
    }
    if verdict.status != "success":
        cause = str(artifacts.get("error") or f"{layout.SCRIPT} gave the status {verdict.status}")
        return read_failure("timeout" if verdict.status == "timeout" else "error", cause, {}, artifacts)
    scalars = {name: value for name, value in verdict.metrics.items() if isinstance(value, int | float | str)}
    metrics = {SCORE: verdict.combined_score} | scalars
    if failure := reported_failure(metrics, artifacts):
        return read_failure(*failure, metrics, artifacts)
    return read_metrics(metrics, artifacts)
