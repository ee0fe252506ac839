"""Which instances do not fit on which workers."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "too_large",
        sa.Column("campaign_id", sa.Integer(), primary_key=True),
        sa.Column("worker_id", sa.Integer(), primary_key=True),
        sa.Column("instance", sa.Integer(), primary_key=True),
        sa.Column("reason", sa.Text(), nullable=False),
    )
