"""What an evaluator that was written for SkyDiscover returns."""

from __future__ import annotations

from typing import Any

from openevolve import evaluation_result  # type: ignore[import-not-found]


class EvaluationResult(evaluation_result.EvaluationResult):  # type: ignore[misc]
    def to_dict(self) -> dict[str, Any]:
        return dict(self.metrics) | ({"artifacts": self.artifacts} if self.artifacts else {})
