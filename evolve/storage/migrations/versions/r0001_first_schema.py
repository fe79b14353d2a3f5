"""Programs, exchanges with models, results, pages of advice, and the times at which the search stopped."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "programs",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("origin", "source", "reasoning", "fingerprint")),
        sa.Column("parent_id", sa.Integer, sa.ForeignKey("programs.id")),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("inspiration_ids", "draws")),
        sa.Column("at", sa.Float, nullable=False),
    )
    op.create_table(
        "exchanges",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("program_id", sa.Integer, sa.ForeignKey("programs.id"), index=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("model", "purpose")),
        *(sa.Column(name, sa.LargeBinary, nullable=False) for name in ("system", "prompt", "reply")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("prompt_tokens", "completion_tokens")),
        sa.Column("cost", sa.Float),
    )
    op.create_table(
        "pages",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("after", sa.Integer, nullable=False),
        sa.Column("exchange_id", sa.Integer, sa.ForeignKey("exchanges.id"), nullable=False),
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
