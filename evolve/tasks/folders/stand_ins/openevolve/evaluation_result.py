"""What an evaluator that was written for OpenEvolve returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


class _Metrics(dict[str, Any]):
    """Metrics alone, with the artifacts as an attribute, so that a crash which they report is still seen."""

    artifacts: dict[str, Any]


@dataclass
class EvaluationResult:
    metrics: dict[str, Any]
    artifacts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, metrics: dict[str, Any]) -> EvaluationResult:
        return cls(metrics)

    def to_dict(self) -> dict[str, Any]:
        metrics = _Metrics(self.metrics)
        metrics.artifacts = self.artifacts
        return metrics

    def has_artifacts(self) -> bool:
        return len(self.artifacts) > 0

    def get_artifact_keys(self) -> list[str]:
        return [*self.artifacts]

    def get_artifact_size(self, key: str) -> int:
        """Returns the size in bytes, which is 0 for an artifact that is absent."""
        artifact = self.artifacts.get(key, b"")
        return len(artifact if isinstance(artifact, bytes) else str(artifact).encode())

    def get_total_artifact_size(self) -> int:
        return sum(map(self.get_artifact_size, self.artifacts))
