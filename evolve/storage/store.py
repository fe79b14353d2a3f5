"""A run's database. Every method is one transaction, so a kill at any moment leaves whole rows or none."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from evolve.errors import Fault, UserError
from evolve.records import Advice, Completion, Counts, Exchange, Expense, Program, Prompt, Result
from evolve.storage.reserve import Reserve
from evolve.storage.schema import REVISION, exchanges, pages, programs, results, stops

P = ParamSpec("P")
T = TypeVar("T")

_PROGRAM_FIELDS = ("source", "origin", "reasoning", "parent_id", "inspiration_ids", "draws", "fingerprint")
_RESULT_FIELDS = ("status", "score", "metrics", "message", "feedback")
_SELECTION = (results.c.program_id == programs.c.id) & ~results.c.holdout
_PROGRAMS = sa.select(programs, *results.c[_RESULT_FIELDS]).outerjoin(results, _SELECTION)
_EXCHANGES = sa.select(exchanges).where(exchanges.c.program_id == sa.bindparam("program_id")).order_by(exchanges.c.id)
_INSERT = {table: sa.insert(table) for table in (programs, results, exchanges)}


def _precious(write: "Callable[Concatenate[Store, P], T]") -> "Callable[Concatenate[Store, P], T]":
    """A write that is worth the run's reserve of disk space."""
    return lambda store, /, *arguments, **keywords: store.reserve.guard(write)(store, *arguments, **keywords)


class Store:
    def __init__(self, path: Path) -> None:
        self._path, self.reserve = path, Reserve(path.with_name(".reserve"))
        self._engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), connect_args={"timeout": 30})
        sa.event.listen(self._engine, "connect", _configure)
        self._connection: sa.Connection | None = None
        self._migrate()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._engine.dispose()

    @_precious
    def add(
        self, batch: Sequence[Program], at: float, exchange: Exchange | None = None, earlier: int | None = None
    ) -> list[Program]:
        """Store programs, with any result that they already have, and return them with their ids.

        `exchange`, and the stored one with the id `earlier`, are what was said to get the last of them.
        """
        stored = []
        with self._transaction() as connection:
            for program in batch:
                fields = {name: _storable(getattr(program, name)) for name in _PROGRAM_FIELDS}
                program_id = connection.execute(_INSERT[programs], fields | {"at": at}).lastrowid
                if program.result:
                    connection.execute(_INSERT[results], _result_row(program_id, program.result, at, holdout=False))
                stored.append(replace(program, id=program_id))
            if earlier:
                connection.execute(sa.update(exchanges).where(exchanges.c.id == earlier).values(program_id=program_id))
            if exchange:
                _insert_exchange(connection, exchange, program_id)
        return stored

    @_precious
    def add_exchange(self, exchange: Exchange) -> int:
        """One that has no program yet."""
        with self._transaction() as connection:
            return _insert_exchange(connection, exchange)

    @_precious
    def add_page(self, page: Advice, exchange: Exchange) -> Advice:
        with self._transaction() as connection:
            row = {
                "text": _storable(page.text),
                "after": page.after,
                "exchange_id": _insert_exchange(connection, exchange),
            }
            return page._replace(id=connection.execute(sa.insert(pages), row).lastrowid)

    def pages(self) -> list[Advice]:
        return [Advice(*row) for row in self._rows(sa.select(*pages.c[Advice._fields]).order_by(pages.c.id))]

    @_precious
    def add_result(self, program_id: int, result: Result, at: float, *, holdout: bool = False) -> None:
        with self._transaction() as connection:
            connection.execute(_INSERT[results], _result_row(program_id, result, at, holdout))

    def forget_starts_results(self) -> None:
        starts = sa.select(programs.c.id).where(programs.c.origin == "start")
        with self._transaction() as connection:
            connection.execute(sa.delete(results).where(results.c.program_id.in_(starts)))

    @_precious
    def add_stop(self, at: float, cause: str) -> None:
        with self._transaction() as connection:
            connection.execute(sa.insert(stops), {"at": at, "cause": cause})

    def programs(self) -> list[Program]:
        """All of them, in the order in which their results arrived; then those still waiting."""
        return self._programs(_PROGRAMS.order_by(results.c.id.nulls_last(), programs.c.id))

    def program(self, program_id: int) -> Program | None:
        return next(iter(self._programs(_PROGRAMS.where(programs.c.id == program_id))), None)

    def top(self, count: int, *, starts_only: bool = False) -> list[Program]:
        """In the order of `Program.rank`."""
        query = _PROGRAMS.where(results.c.status == "ok", programs.c.origin == "start" if starts_only else sa.true())
        order = (results.c.score.desc(), sa.func.length(programs.c.source), results.c.id)
        return self._programs(query.order_by(*order).limit(count))

    def start_and_best(self) -> list[Program]:
        """The best starting program and the best of all: one program if they are the same, and none with no score."""
        return list({p.id: p for only in (True, False) for p in self.top(1, starts_only=only)}.values())

    def result(self, program_id: int, *, holdout: bool = False) -> Result | None:
        """With its attachments, which `Program.result` leaves in the database."""
        query = sa.select(*results.c[(*_RESULT_FIELDS, "attachments")])
        rows = self._rows(query.where(results.c.program_id == program_id, results.c.holdout == holdout))
        return Result(*rows[0]) if rows else None

    def exchanges(self, program_id: int) -> list[Exchange]:
        rows = self._rows(_EXCHANGES, program_id=program_id)
        return [
            Exchange(
                row.model,
                Prompt(row.system, row.prompt),
                Completion(row.reply, row.prompt_tokens, row.completion_tokens),
                row.purpose,
                row.cost,
            )
            for row in rows
        ]

    def expenses(self) -> list[Expense]:
        query = sa.select(*exchanges.c[Expense._fields]).order_by(exchanges.c.id)
        return [Expense(*row) for row in self._rows(query)]

    def times(self) -> dict[int, float]:
        """For each program with a result, how far into the search that arrived, in seconds."""
        return dict(self._rows(sa.select(results.c.program_id, results.c.at).where(~results.c.holdout)))

    def snapshot(self) -> AbstractContextManager[object]:
        """Within it, reads all see the same moment of a run that is being written."""
        return self._transaction()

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
        """How long the search has run."""
        latest = sa.union_all(*(sa.select(sa.func.max(table.c.at)) for table in (programs, results, stops)))
        return max(float(row[0] or 0) for row in self._rows(latest))

    def _programs(self, query: sa.Executable) -> list[Program]:
        return [
            Program(
                row.source,
                row.origin,
                row.reasoning,
                row.parent_id,
                tuple(row.inspiration_ids),
                row.draws,
                row.id,
                Result(*row[-len(_RESULT_FIELDS) :]) if row.status else None,
                row.fingerprint,
            )
            for row in self._rows(query)
        ]

    def _rows(self, query: sa.Executable, **values: Any) -> Sequence[Any]:
        with self._transaction() as connection:
            return connection.execute(query, values).all()

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            self._connection = connection = self._connection or self._engine.connect()
            if connection.in_transaction():
                yield connection
                return
            with connection.begin():
                connection.exec_driver_sql("BEGIN")
                yield connection
        except sa.exc.DatabaseError as error:
            raise Fault(f"the database {self._path} failed: {error.orig}") from None

    def _migrate(self) -> None:
        with self._transaction() as connection:
            versioned = sa.inspect(connection).has_table("alembic_version")
            if versioned and connection.scalar(sa.text("SELECT version_num FROM alembic_version")) == REVISION:
                return
            from alembic import command, config, util  # slow to import, and rarely needed

            setup = config.Config(attributes={"connection": connection})
            setup.set_main_option("script_location", "evolve.storage:migrations")
            try:
                command.upgrade(setup, "head")
            except util.CommandError:
                raise UserError(f"{self._path} was written by a later release; upgrade othello-arena") from None


def _configure(connection: sqlite3.Connection, record: Any) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves, so that a migration is atomic too
    connection.execute("PRAGMA journal_mode = WAL")  # readers never wait for the writer
    connection.execute("PRAGMA synchronous = NORMAL")  # a power cut may take the last commits, but not the database
    connection.execute("PRAGMA foreign_keys = ON")


def _storable(value: Any) -> Any:
    """JSON lets a model send half a surrogate pair, which SQLite refuses."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _result_row(program_id: int, result: Result, at: float, holdout: bool) -> dict[str, Any]:
    fields = {name: _storable(value) for name, value in vars(result).items()}
    return fields | {"program_id": program_id, "holdout": holdout, "at": at}


def _insert_exchange(connection: sa.Connection, exchange: Exchange, program_id: int | None = None) -> int:
    model, prompt, completion, purpose, cost = exchange
    row = {"program_id": program_id, "model": model, "purpose": purpose, "cost": cost}
    texts = {"system": prompt.system, "prompt": prompt.user, "reply": completion.text}
    tokens = {"prompt_tokens": completion.prompt_tokens, "completion_tokens": completion.completion_tokens}
    return connection.execute(_INSERT[exchanges], row | texts | tokens).lastrowid
