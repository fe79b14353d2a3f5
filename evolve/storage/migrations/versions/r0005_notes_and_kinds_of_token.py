"""Format 2: controllers' notes, cached and thinking tokens, and the child that a trial was for."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("cached_tokens", "thinking_tokens"):
        op.add_column("exchanges", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    op.add_column("trials", sa.Column("program_id", sa.Integer))
    op.create_table(
        "notes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("content", sa.JSON, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("results_seen", sa.Integer, nullable=False),
    )
