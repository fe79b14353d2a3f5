"""Format 2: the states that programs have learned, stored by content."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "states", sa.Column("digest", sa.Text, primary_key=True), sa.Column("content", sa.LargeBinary, nullable=False)
    )
    op.add_column("programs", sa.Column("state", sa.Text, nullable=False, server_default=""))
    op.add_column("programs", sa.Column("learned_from", sa.JSON, nullable=False, server_default="[]"))
