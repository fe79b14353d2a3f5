"""Programs, the exchanges with models behind them, their results, and the times at which the search stopped."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "programs",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("origin", "source", "reasoning")),
        sa.Column("parent_id", sa.Integer, sa.ForeignKey("programs.id")),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("inspiration_ids", "draws")),
        sa.Column("at", sa.Float, nullable=False),
    )
    op.create_table(
        "exchanges",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("program_id", sa.Integer, sa.ForeignKey("programs.id")),
        sa.Column("model", sa.Text, nullable=False),
        *(sa.Column(name, sa.LargeBinary, nullable=False) for name in ("system", "prompt", "reply")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("prompt_tokens", "completion_tokens")),
    )
    op.create_table(
        "results",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("program_id", sa.Integer, sa.ForeignKey("programs.id"), nullable=False),
        sa.Column("holdout", sa.Boolean, nullable=False),
        sa.Column("score", sa.Float),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("status", "message", "feedback")),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("metrics", "attachments")),
        sa.Column("at", sa.Float, nullable=False),
        sa.UniqueConstraint("program_id", "holdout"),
    )
    op.create_table(
        "stops",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("cause", sa.Text, nullable=False),
    )
