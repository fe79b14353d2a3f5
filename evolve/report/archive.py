"""Every program's texts, packed so that the page stays small and unpacks only what is looked at.

A chunk is JSON, deflated and in base64. Its texts are lists of indices into its own table of lines: programs and
prompts repeat each other from further apart than deflate can see. Of a project's child only the changed files are
kept, as they are and as they were before.
"""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

from evolve import project
from evolve.records import Exchange, Program, Result
from evolve.report.markdown import to_html
from evolve.storage.run import Run

CHUNK = 100
BUDGET = 20 << 20
"""Past about this many bytes, prompts and replies are left out."""


def pack(programs: Sequence[Program], run: Run) -> list[str]:
    """Returns the chunks. Program `n` is in chunk `n // CHUNK`, and earlier chunks get the size budget first."""
    batches = [programs[at : at + CHUNK] for at in range(0, len(programs), CHUNK)]
    by_id = {program.id: program for program in programs}
    trials = run.store.trials_by_child()
    markdown = {program.id: to_html(program.reasoning) for program in programs if program.is_by_a_model}
    chunks = [_chunk(batch, [None] * len(batch), by_id, trials, markdown) for batch in batches]
    size = sum(map(len, chunks))
    for index, batch in enumerate(batches):
        if size < BUDGET and any(program.is_by_a_model for program in batch):
            full = _chunk(batch, [run.store.exchanges(program.id) for program in batch], by_id, trials, markdown)
            size += len(full) - len(chunks[index])
            chunks[index] = full
    return chunks


def _chunk(
    programs: Sequence[Program],
    exchanges: Sequence[list[Exchange] | None],
    by_id: Mapping[int, Program],
    trials: Mapping[int, list[Result]],
    markdown: Mapping[int, str],
) -> str:
    table: dict[str, int] = defaultdict(count().__next__)

    def lines(text: str) -> list[int]:
        """Returns the indices of a text's lines, adding new lines to the table."""
        return list(map(table.__getitem__, text.rstrip().split("\n")))

    records = []
    for program, conversation in zip(programs, exchanges, strict=True):
        record = dict[str, object](
            origin=program.origin, reasoning=program.reasoning, markdown=markdown.get(program.id)
        )
        source, parent = program.source, by_id.get(program.parent_id or 0)
        if parent and project.is_project(source) and project.is_project(before := parent.source):
            changed = project.changed_files(before, source)
            source = project.excerpt(source, changed) or "(No file differs from its parent's.)"
            record["before"] = lines(project.excerpt(before, changed))
        record["source"] = lines(source)
        if result := program.result:
            metrics = {name: _brief(value) for name, value in result.metrics.items()}
            record |= {"message": result.message, "feedback": result.feedback, "metrics": metrics}
        if program.id in trials:
            record["trials"] = [
                [_brief(trial.status if trial.score is None else trial.score), _brief(trial.message)]
                for trial in trials[program.id]
            ]
        if conversation is not None:
            record["exchanges"] = [
                [each.model, each.purpose, lines(each.prompt.text), lines(each.completion.text)]
                for each in conversation
            ]
        records.append(record)
    text = json.dumps({"lines": list(table), "records": records}, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode(), 3)).decode()


def _brief(value: object) -> str:
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    return text if len(text) <= 200 else f"{text[:199]}…"
