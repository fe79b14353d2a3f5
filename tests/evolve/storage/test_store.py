import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from evolve.errors import Fault, UserError
from evolve.records import Completion, Exchange, Program, Prompt, Result
from evolve.storage import schema
from evolve.storage.store import Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "run.db")) as opened:
        yield opened


def test_the_migrations_build_the_declared_schema(store, tmp_path):
    with sa.create_engine(f"sqlite:///{tmp_path}/run.db", poolclass=sa.NullPool).connect() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_everything_comes_back_in_order_of_arrival(store):
    [start] = store.add([Program("a", "start")], 0)
    sent = Exchange("m", Prompt("system", "é'); DROP TABLE programs;"), Completion("reply", 7, 3))
    [child] = store.add([Program("b\0", "model", "why", start.id, (start.id,), {"model": "m"})], 1, sent)
    [failed, waiting] = store.add(
        [Program("", "model", result=Result.failure("invalid", "no")), Program("c", "model")], 2
    )
    result = Result("ok", -5.0, {"size": 1}, "fine", "hint", {"games": [1]})
    store.add_result(child.id, result, 3)
    store.add_result(start.id, Result("ok", -6.0), 4)
    store.add_result(child.id, Result("ok", -9.0), 4, holdout=True)
    assert [program.id for program in store.programs()] == [failed.id, child.id, start.id, waiting.id]
    assert store.top(1) == [replace(child, result=replace(result, attachments={}))]
    assert (store.result(child.id), store.exchanges(child.id)) == (result, [sent])
    assert (store.counts(), store.seconds()) == ((3, 1, 1, 10, None), 4)
    with pytest.raises(Fault, match="UNIQUE"):
        store.add_result(child.id, result, 5)


@pytest.mark.parametrize(
    ("status", "score"), [("ok", None), ("ok", float("nan")), ("ok", float("inf")), ("error", 0.0)]
)
def test_a_failure_is_never_a_score(status, score):
    with pytest.raises(ValueError, match="cannot have the score"):
        Result(status, score)


def test_a_later_or_broken_database_is_named(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "run.db", isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="later release"):
        Store(tmp_path / "run.db")
    (tmp_path / "other.db").write_text("not a database, " * 100)
    with pytest.raises(Fault, match="not a database"):
        Store(tmp_path / "other.db")
