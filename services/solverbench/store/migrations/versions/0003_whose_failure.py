"""Which workers have run an algorithm soundly, and which have stepped aside for it."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table, fact in (
        ("stepped_aside", sa.Column("reason", sa.Text(), nullable=False)),
        ("sound_workers", sa.Column("shown_at", sa.Double(), nullable=False)),
    ):
        op.create_table(
            table,
            sa.Column("campaign_id", sa.Integer(), nullable=False),
            sa.Column("worker_id", sa.Integer(), nullable=False),
            sa.Column("algorithm", sa.Text(), nullable=False),
            fact,
            sa.PrimaryKeyConstraint("campaign_id", "worker_id", "algorithm"),
        )
