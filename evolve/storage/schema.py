"""The tables of a run's database. A change here needs a migration in `migrations/versions`."""

import zlib
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

REVISION = "0005"
UNRECORDED_JUDGE = "format 1"
"""What the migration writes as the judge of a result that was stored before judges were."""


class Deflated(TypeDecorator[str]):
    """Text that is stored compressed, since a prompt quotes several near copies of one program."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> bytes | None:
        return None if value is None else zlib.compress(value.encode(errors="replace"))

    def process_result_value(self, value: bytes | None, dialect: Any) -> str | None:
        return None if value is None else zlib.decompress(value).decode()


metadata = MetaData()

programs = Table(
    "programs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("origin", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("reasoning", Text, nullable=False),
    Column("parent_id", ForeignKey("programs.id")),
    Column("inspiration_ids", JSON, nullable=False),
    Column("draws", JSON, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("at", Float, nullable=False),  # seconds into the run, not counting the time between resumptions
    Column("attempt", Integer, nullable=False, server_default="0"),
    Column("results_seen", Integer, nullable=False, server_default="0"),
    Column("state", Text, nullable=False, server_default=""),  # a digest, which stays when the state is dropped
    Column("learned_from", JSON, nullable=False, server_default="[]"),
    Column("project_size", Integer),  # the characters of a project, whose source is stored as a list of its files
)

files = Table(
    "files",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("content", Deflated, nullable=False),
)

steering = Table(
    "steering",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),  # of the file that brought it, so that none is taken in twice
    Column("hint", Text),  # or null, for an added program
    Column("after", Integer, nullable=False),
)

states = Table(
    "states",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

exchanges = Table(
    "exchanges",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("program_id", ForeignKey("programs.id"), index=True),
    Column("model", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("system", Deflated, nullable=False),
    Column("prompt", Deflated, nullable=False),
    Column("reply", Deflated, nullable=False),
    Column("prompt_tokens", Integer, nullable=False),
    Column("completion_tokens", Integer, nullable=False),
    Column("cost", Float),
    Column("cached_tokens", Integer, nullable=False, server_default="0"),
    Column("thinking_tokens", Integer, nullable=False, server_default="0"),
)

notes = Table(
    "notes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("content", JSON, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("results_seen", Integer, nullable=False),
)

advice = Table(
    "pages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("after", Integer, nullable=False),
    Column("exchange_id", ForeignKey("exchanges.id"), nullable=False),
)

results = Table(
    "results",
    metadata,
    Column("id", Integer, primary_key=True),  # the order of arrival, in which selection is rebuilt
    Column("program_id", ForeignKey("programs.id"), nullable=False),
    Column("holdout", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("score", Float),
    Column("metrics", JSON, nullable=False),
    Column("message", Text, nullable=False),
    Column("feedback", Text, nullable=False),
    Column("attachments", JSON, nullable=False),
    Column("at", Float, nullable=False),
    Column("judge", Text, nullable=False, server_default=""),
    UniqueConstraint("program_id", "holdout"),
)

trials = Table(
    "trials",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("proposer", Text, nullable=False),
    Column("source", Deflated, nullable=False),
    Column("status", Text, nullable=False),
    Column("score", Float),
    Column("metrics", JSON, nullable=False),
    Column("message", Text, nullable=False),
    Column("judge", Text, nullable=False),
    Column("at", Float, nullable=False),
    Column("program_id", Integer),  # of the child that it was tried for, if the proposer says
)

judges = Table(
    "judges",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("description", JSON, nullable=False),
)

stops = Table(
    "stops",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Float, nullable=False),
    Column("cause", Text, nullable=False),
)
