"""Format 2: the judge of each result, trial evaluations, and when each child was planned."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "judges", sa.Column("digest", sa.Text, primary_key=True), sa.Column("description", sa.JSON, nullable=False)
    )
    op.create_table(
        "trials",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("proposer", "status", "message", "judge")),
        sa.Column("source", sa.LargeBinary, nullable=False),
        sa.Column("score", sa.Float),
        sa.Column("metrics", sa.JSON, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
    )
    op.add_column("results", sa.Column("judge", sa.Text, nullable=False, server_default=""))
    # A reply with no program and a duplicate failed without being evaluated, so they have no judge.
    op.execute(
        """UPDATE results SET judge = 'format 1'
        WHERE message NOT LIKE 'it is a duplicate of %'
        AND program_id IN (SELECT id FROM programs WHERE source != '' OR origin = 'start')"""
    )
    for name in ("attempt", "results_seen"):
        op.add_column("programs", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    # Format 1 did not record when a child was planned. With one worker, every earlier program had its result by then.
    op.execute(
        """UPDATE programs
        SET attempt = id - (SELECT count(*) FROM programs WHERE origin = 'start'), results_seen = id - 1
        WHERE origin != 'start'"""
    )
