"""How a source is stored. One file is stored as it is. A project is a list of digests, and each file is stored once."""

import hashlib
from functools import lru_cache

import sqlalchemy as sa

from evolve import project
from evolve.storage.schema import files

_LIST = "@@@ FILE /\n"
"""What begins a list of digests. No project begins so, since no file has that name."""


class Sources:
    def __init__(self) -> None:
        self._chunks: dict[str, str] = {}
        """The files that have been read, by digest."""

    def pack(self, connection: sa.Connection, source: str) -> str:
        """Returns what to store in place of the source, and stores the files that are new."""
        if not project.is_project(source):
            return source
        chunks = {_digest(chunk): chunk for chunk in project.chunks_of(source)}
        stored = set(connection.scalars(sa.select(files.c.digest).where(files.c.digest.in_(chunks))))
        if new := [{"digest": digest, "content": chunk} for digest, chunk in chunks.items() if digest not in stored]:
            connection.execute(sa.insert(files), new)
        return _LIST + " ".join(chunks)

    def unpack(self, connection: sa.Connection, stored: str) -> str:
        if not stored.startswith(_LIST):
            return stored
        digests = stored.removeprefix(_LIST).split()
        if unread := [digest for digest in digests if digest not in self._chunks]:
            rows = connection.execute(sa.select(files).where(files.c.digest.in_(unread)))
            self._chunks.update((row.digest, row.content) for row in rows)
        return project.from_chunks(tuple(self._chunks[digest] for digest in digests))


@lru_cache(maxsize=4 * project.MOST_FILES)
def _digest(chunk: str) -> str:
    return hashlib.sha256(chunk.encode(errors="replace")).hexdigest()[:20]
