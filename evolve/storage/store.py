"""What a run's database holds. Every method is one transaction, so a kill at any moment leaves whole rows or none."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from evolve.project import is_project
from evolve.records import Advice, Completion, Counts, Exchange, Expense, Hint, Judge, Note, Program, Prompt, Result
from evolve.storage.database import Database
from evolve.storage.reserve import Reserve
from evolve.storage.schema import (
    UNRECORDED_JUDGE,
    advice,
    exchanges,
    judges,
    notes,
    programs,
    results,
    states,
    steering,
    stops,
    trials,
)
from evolve.storage.sources import Sources

P = ParamSpec("P")
T = TypeVar("T")

_PROGRAM_FIELDS = (
    "source", "origin", "reasoning", "parent_id", "inspiration_ids", "draws", "fingerprint", "attempt", "results_seen",
    "state",
)  # fmt: skip
_RESULT_FIELDS = ("status", "score", "metrics", "message", "feedback", "judge")
_TOKEN_FIELDS = ("prompt_tokens", "completion_tokens", "cached_tokens", "thinking_tokens")
_SELECTION = (results.c.program_id == programs.c.id) & ~results.c.holdout
_PROGRAMS = sa.select(programs, *results.c[_RESULT_FIELDS]).outerjoin(results, _SELECTION)
_EXCHANGES = sa.select(exchanges).where(exchanges.c.program_id == sa.bindparam("program_id")).order_by(exchanges.c.id)
_INSERT = {table: sa.insert(table) for table in (programs, results, exchanges)}


def _using_reserve(write: "Callable[Concatenate[Store, P], T]") -> "Callable[Concatenate[Store, P], T]":
    """Marks a write that may use up the run's reserve of disk space, since it stores work that has been done."""
    return lambda store, /, *arguments, **keywords: store.reserve.guard(write)(store, *arguments, **keywords)


class Store:
    def __init__(self, path: Path, *, write: bool = True) -> None:
        self.reserve = Reserve(path.with_name(".reserve"))
        self._database = Database(path, write=write)
        self._sources = Sources()

    def close(self) -> None:
        self._database.close()

    @_using_reserve
    def add(
        self,
        batch: Sequence[Program],
        at: float,
        exchange: Exchange | None = None,
        earlier: int | None = None,
        trial_ids: Collection[int] = (),
    ) -> list[Program]:
        """Store programs, with any result that they already have, and return them with their ids.

        `exchange`, and the stored one with the id `earlier`, are the requests that gave the last program, and
        `trial_ids` are the trials that were run for it.
        """
        stored = []
        with self._database.transaction() as connection:
            for program in batch:
                fields = {name: getattr(program, name) for name in _PROGRAM_FIELDS}
                fields["project_size"] = len(fields["source"]) if is_project(fields["source"]) else None
                fields["source"] = self._sources.pack(connection, fields["source"])
                program_id = connection.execute(_INSERT[programs], fields | {"at": at}).lastrowid
                if program.result:
                    connection.execute(_INSERT[results], _result_row(program_id, program.result, at, holdout=False))
                stored.append(replace(program, id=program_id))
            if earlier:
                connection.execute(sa.update(exchanges).where(exchanges.c.id == earlier).values(program_id=program_id))
            if trial_ids:
                connection.execute(sa.update(trials).where(trials.c.id.in_(trial_ids)).values(program_id=program_id))
            if exchange:
                _insert_exchange(connection, exchange, program_id)
        return stored

    @_using_reserve
    def add_exchange(self, exchange: Exchange) -> int:
        """Stores an exchange that has no program, or none yet, and returns its id."""
        with self._database.transaction() as connection:
            return _insert_exchange(connection, exchange)

    @_using_reserve
    def add_advice(self, written: Advice, exchange: Exchange) -> Advice:
        with self._database.transaction() as connection:
            row = {"text": written.text, "after": written.after, "exchange_id": _insert_exchange(connection, exchange)}
            return written._replace(id=connection.execute(sa.insert(advice), row).lastrowid)

    @_using_reserve
    def add_note(self, note: Note) -> None:
        with self._database.transaction() as connection:
            connection.execute(sa.insert(notes), note._asdict())

    def notes(self) -> list[Note]:
        return [Note(*row) for row in self._rows(sa.select(*notes.c[Note._fields]).order_by(notes.c.id))]

    def add_steering(self, name: str, hint: str | None) -> bool:
        """Records a hint, or with None an added program. Returns False if one of that name is recorded already."""
        latest = sa.select(sa.func.coalesce(sa.func.max(programs.c.id), 0)).scalar_subquery()
        with self._database.transaction() as connection:
            insert = sa.insert(steering).prefix_with("OR IGNORE").values(name=name, hint=hint, after=latest)
            return bool(connection.execute(insert).rowcount)

    def hints(self) -> list[Hint]:
        query = sa.select(steering.c.hint, steering.c.after).where(steering.c.hint.is_not(None))
        return [Hint(number, *row) for number, row in enumerate(self._rows(query.order_by(steering.c.id)), 1)]

    def advice(self) -> list[Advice]:
        return [Advice(*row) for row in self._rows(sa.select(*advice.c[Advice._fields]).order_by(advice.c.id))]

    @_using_reserve
    def add_trial(self, proposer: str, source: str, result: Result, at: float) -> int:
        fields = {name: _storable(value) for name, value in vars(result).items() if name in trials.c}
        with self._database.transaction() as connection:
            packed = self._sources.pack(connection, source)
            row = fields | {"proposer": proposer, "source": packed, "at": at}
            return connection.execute(sa.insert(trials), row).lastrowid

    def trials_by_child(self) -> dict[int, list[Result]]:
        """Returns the results of the trials that were run for each child, in order."""
        found = defaultdict(list)
        query = sa.select(*trials.c["program_id", "status", "score", "metrics", "message"]).order_by(trials.c.id)
        for program_id, *result in self._rows(query.where(trials.c.program_id.is_not(None))):
            found[program_id].append(Result(*result))
        return dict(found)

    def trial_scores(self) -> Iterator[tuple[str, float | None]]:
        """Yields the source and the score of each trial evaluation, in order. A failure has no score."""
        query = sa.select(trials.c.source, trials.c.score).order_by(trials.c.id)
        return ((self._source(row.source), row.score) for row in self._rows(query))

    def count_trials(self) -> int:
        return int(self._rows(sa.select(sa.func.count()).select_from(trials))[0][0])

    def judge(self) -> tuple[str, Judge] | None:
        """Returns the digest and description of the run's judge. A run in format 1 recorded none."""
        rows = self._rows(sa.select(judges))
        return (rows[0].digest, Judge(**rows[0].description)) if rows else None

    def set_judge(self, digest: str, judge: Judge) -> None:
        """Records the run's judge, also as that of the results that were stored in format 1."""
        with self._database.transaction() as connection:
            connection.execute(sa.delete(judges))
            connection.execute(sa.insert(judges), {"digest": digest, "description": asdict(judge)})
            connection.execute(sa.update(results).where(results.c.judge == UNRECORDED_JUDGE).values(judge=digest))

    def refresh_fingerprints(self, fingerprint: Callable[[str], str]) -> None:
        """Computes the programs' fingerprints again, for a run that was stored under other rules for duplicates."""
        with self._database.transaction() as connection:
            for row in self._rows(sa.select(programs.c.id, programs.c.source).where(programs.c.fingerprint != "")):
                update = sa.update(programs).where(programs.c.id == row.id)
                connection.execute(update.values(fingerprint=fingerprint(self._source(row.source))))

    def copy_from(self, other: "Store", ids: Collection[int], *, judged_results: bool) -> None:
        """Copies programs under their ids, with their states and exchanges, and all advice, as no spending.

        Without `judged_results`, only the results that needed no evaluation are copied, and the other programs wait.
        """

        def rows(table: sa.Table) -> list[dict[str, Any]]:
            return [row._asdict() for row in other._rows(sa.select(table).order_by(table.c.id))]

        free = dict.fromkeys(_TOKEN_FIELDS, 0) | {"cost": None}
        copies = {
            programs: [
                row | {"inspiration_ids": [each for each in row["inspiration_ids"] if each in ids]}
                for row in rows(programs)
                if row["id"] in ids
            ],
            exchanges: [
                row | free for row in rows(exchanges) if row["program_id"] in ids or row["purpose"] == "advice"
            ],
            advice: rows(advice),
            results: [
                row for row in rows(results) if row["program_id"] in ids and (judged_results or not row["judge"])
            ],
            notes: rows(notes),
            stops: rows(stops),
            steering: rows(steering),
        }
        with self._database.transaction() as connection:
            for row in copies[programs]:
                row["source"] = self._sources.pack(connection, other._source(row["source"]))
            for table, copied in copies.items():
                if copied:
                    connection.execute(sa.insert(table), copied)
            for digest in {row["state"] for row in copies[programs]}:
                self.add_state(other.state(digest) or b"")

    @_using_reserve
    def add_result(self, program_id: int, result: Result, at: float, *, holdout: bool = False) -> None:
        with self._database.transaction() as connection:
            connection.execute(_INSERT[results], _result_row(program_id, result, at, holdout))

    @_using_reserve
    def add_result_and_state(
        self, program_id: int, result: Result, at: float, state: bytes, learned_from: Sequence[int]
    ) -> str:
        """Stores a result together with the state that earned it, and returns the state's digest."""
        with self._database.transaction() as connection:
            digest = self.add_state(state)
            update = sa.update(programs).where(programs.c.id == program_id)
            connection.execute(update.values(state=digest, learned_from=list(learned_from)))
            connection.execute(_INSERT[results], _result_row(program_id, result, at, holdout=False))
        return digest

    def add_state(self, packed: bytes) -> str:
        """Stores a state unless it is there already, and returns its digest. An empty state has none."""
        if not packed:
            return ""
        digest = hashlib.sha256(packed).hexdigest()[:24]
        with self._database.transaction() as connection:
            connection.execute(sa.insert(states).prefix_with("OR IGNORE"), {"digest": digest, "content": packed})
        return digest

    def state(self, digest: str) -> bytes | None:
        """Returns a packed state, or None if it has been dropped."""
        if not digest:
            return b""
        rows = self._rows(sa.select(states.c.content).where(states.c.digest == digest))
        return bytes(rows[0].content) if rows else None

    def state_digests(self) -> set[str]:
        return {row.digest for row in self._rows(sa.select(states.c.digest))}

    def drop_states(self, digests: Collection[str]) -> None:
        with self._database.transaction() as connection:
            connection.execute(sa.delete(states).where(states.c.digest.in_(digests)))

    def forget_starts_results(self) -> None:
        starts = sa.select(programs.c.id).where(programs.c.origin == "start")
        with self._database.transaction() as connection:
            connection.execute(sa.delete(results).where(results.c.program_id.in_(starts)))

    @_using_reserve
    def add_stop(self, at: float, cause: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(sa.insert(stops), {"at": at, "cause": cause})

    def last_stop(self) -> str:
        rows = self._rows(sa.select(stops.c.cause).order_by(stops.c.id.desc()).limit(1))
        return str(rows[0].cause) if rows else ""

    def programs(self) -> list[Program]:
        """Returns the programs in the order in which their results arrived, and then those that have none yet."""
        return self._programs(_PROGRAMS.order_by(results.c.id.nulls_last(), programs.c.id))

    def program(self, program_id: int) -> Program | None:
        return next(iter(self._programs(_PROGRAMS.where(programs.c.id == program_id))), None)

    def top(self, count: int, *, starts_only: bool = False) -> list[Program]:
        """Returns the best programs, in the order of `Program.rank`."""
        query = _PROGRAMS.where(results.c.status == "ok", programs.c.origin == "start" if starts_only else sa.true())
        length = sa.func.coalesce(programs.c.project_size, sa.func.length(programs.c.source))
        order = (results.c.score.desc(), length, results.c.id)
        return self._programs(query.order_by(*order).limit(count))

    def start_and_best(self) -> list[Program]:
        """Returns the best starting program and the best of all, or one program if they are the same."""
        both = self.top(1, starts_only=True) + self.top(1)
        return list({program.id: program for program in both}.values())

    def result(self, program_id: int, *, holdout: bool = False) -> Result | None:
        """Returns a program's result with its attachments, which `Program.result` leaves out."""
        query = sa.select(*results.c[(*_RESULT_FIELDS, "attachments")])
        rows = self._rows(query.where(results.c.program_id == program_id, results.c.holdout == holdout))
        return Result(**rows[0]._asdict()) if rows else None

    def exchanges(self, program_id: int) -> list[Exchange]:
        rows = self._rows(_EXCHANGES, program_id=program_id)
        return [
            Exchange(
                row.model,
                Prompt(row.system, row.prompt),
                Completion(row.reply, **{name: getattr(row, name) for name in _TOKEN_FIELDS}),
                row.purpose,
                row.cost,
            )
            for row in rows
        ]

    def expenses(self) -> list[Expense]:
        query = sa.select(*exchanges.c[Expense._fields]).order_by(exchanges.c.id)
        return [Expense(*row) for row in self._rows(query)]

    def unpriced_models(self) -> list[str]:
        """Returns the models that have spent tokens whose cost is not known."""
        spent = exchanges.c.prompt_tokens + exchanges.c.completion_tokens > 0
        query = sa.select(exchanges.c.model).where(spent, exchanges.c.cost.is_(None)).distinct()
        return sorted(row.model for row in self._rows(query))

    def times(self) -> dict[int, float]:
        """Returns the time of each program's result, in seconds since the search began."""
        return dict(self._rows(sa.select(results.c.program_id, results.c.at).where(~results.c.holdout)))

    def snapshot(self) -> AbstractContextManager[object]:
        """Returns a context that is one transaction, so that its reads all see the same moment of a live run."""
        return self._database.transaction()

    def counts(self) -> Counts:
        tokens = sa.select(sa.func.total(exchanges.c.prompt_tokens + exchanges.c.completion_tokens)).scalar_subquery()
        cost = sa.select(sa.func.sum(exchanges.c.cost)).scalar_subquery()
        query = sa.select(
            sa.func.count(), sa.func.count(results.c.score), sa.func.count(results.c.status), tokens, cost
        )
        [(proposed, scored, finished, spent, paid)] = self._rows(
            query.select_from(programs).outerjoin(results, _SELECTION).where(programs.c.origin != "start")
        )
        return Counts(proposed, scored, finished - scored, int(spent), paid)

    def seconds(self) -> float:
        """Returns how long the search has run."""
        latest = sa.union_all(*(sa.select(sa.func.max(table.c.at)) for table in (programs, results, trials, stops)))
        return max(float(row[0] or 0) for row in self._rows(latest))

    def _programs(self, query: sa.Executable) -> list[Program]:
        return [
            Program(
                self._source(row.source),
                row.origin,
                row.reasoning,
                row.parent_id,
                tuple(row.inspiration_ids),
                row.draws,
                row.id,
                Result(row.status, row.score, row.metrics, row.message, row.feedback, judge=row.judge)
                if row.status
                else None,
                row.fingerprint,
                row.attempt,
                row.results_seen,
                row.state,
                tuple(row.learned_from),
            )
            for row in self._rows(query)
        ]

    def _source(self, stored: str) -> str:
        if not is_project(stored):
            return stored
        with self._database.transaction() as connection:
            return self._sources.unpack(connection, stored)

    def _rows(self, query: sa.Executable, **values: Any) -> Sequence[Any]:
        with self._database.transaction() as connection:
            return connection.execute(query, values).all()


def _storable(value: Any) -> Any:
    """Replaces any half of a surrogate pair in an evaluator's text, since SQLite refuses those."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _result_row(program_id: int, result: Result, at: float, holdout: bool) -> dict[str, Any]:
    fields = {name: _storable(value) for name, value in vars(result).items() if name in results.c}
    return fields | {"program_id": program_id, "holdout": holdout, "at": at}


def _insert_exchange(connection: sa.Connection, exchange: Exchange, program_id: int | None = None) -> int:
    model, prompt, completion, purpose, cost = exchange
    row = {"program_id": program_id, "model": model, "purpose": purpose, "cost": cost}
    texts = {"system": prompt.system, "prompt": prompt.user, "reply": completion.text}
    tokens = {name: getattr(completion, name) for name in _TOKEN_FIELDS}
    return connection.execute(_INSERT[exchanges], row | texts | tokens).lastrowid
