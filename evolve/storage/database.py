"""The connection to a run's SQLite file: transactions, migrations, and reading without changing the file."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from evolve.errors import Fault, UserError
from evolve.storage.schema import REVISION

_BUSY_SECONDS = 30


class Database:
    """A writer migrates an older file in place. A reader migrates a copy in memory, and leaves the file as it is."""

    def __init__(self, path: Path, *, write: bool) -> None:
        self._path, self._write = path, write
        self._engine = sa.create_engine("sqlite://", creator=self._connect, poolclass=sa.NullPool)
        self._connection: sa.Connection | None = None
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._connection:
            if self._write:  # a reader that outlives the writer cannot move the log into the file
                with suppress(sa.exc.DatabaseError):
                    self._connection.exec_driver_sql("PRAGMA wal_checkpoint")
            self._connection.close()
        self._engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Begins a transaction, or joins the one that is open."""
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

    def _connect(self) -> sqlite3.Connection:
        connection = _open_to_write(self._path) if self._write else _open_to_read(self._path)
        connection.isolation_level = None  # we say BEGIN ourselves, so that a migration is atomic too
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    def _migrate(self) -> None:
        with self.transaction() as connection:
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


def _open_to_write(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, _BUSY_SECONDS, check_same_thread=False)
    connection.execute("PRAGMA journal_mode = WAL")  # readers never wait for the writer
    connection.execute("PRAGMA synchronous = NORMAL")  # a power cut may take the last commits, but not the database
    return connection


def _open_to_read(path: Path) -> sqlite3.Connection:
    """Returns a connection to the file if that has the present schema, and otherwise one to a copy in memory."""
    if not path.exists():
        return sqlite3.connect(":memory:", check_same_thread=False)
    if path.with_name(f"{path.name}-wal").exists():
        access = "mode=ro"  # the log of a live or killed writer is read, and stays where it is
    elif os.access(path.parent, os.W_OK) and os.access(path, os.W_OK):
        access = "mode=rw"  # only in this mode does SQLite remove the log files that it makes for the connection
    else:
        access = "immutable=1"  # no log files can be made here
    stored = sqlite3.connect(f"{path.resolve().as_uri()}?{access}", _BUSY_SECONDS, uri=True, check_same_thread=False)
    if stored.execute("SELECT version_num FROM alembic_version").fetchone() == (REVISION,):
        return stored
    with closing(stored):
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        stored.backup(copy)
    return copy
