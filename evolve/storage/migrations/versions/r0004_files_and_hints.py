"""Format 2: the files of projects, stored by content, and the user's hints and additions."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "files", sa.Column("digest", sa.Text, primary_key=True), sa.Column("content", sa.LargeBinary, nullable=False)
    )
    op.add_column("programs", sa.Column("project_size", sa.Integer))
    op.create_table(
        "steering",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("hint", sa.Text),
        sa.Column("after", sa.Integer, nullable=False),
    )
