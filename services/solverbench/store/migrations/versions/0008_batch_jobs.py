"""The time and memory of workers in batch jobs, what cells need of them, and who submits those jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("cells", sa.Column("needs_seconds", sa.Double()))
    op.add_column("cells", sa.Column("needs_memory", sa.BigInteger()))
    op.create_table(
        "allocations",
        sa.Column("worker_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("job_name", sa.Text()),
        sa.Column("job_id", sa.Text()),
        sa.Column("seconds", sa.Double()),
        sa.Column("ends_at", sa.Double()),
        sa.Column("memory", sa.BigInteger()),
        sa.Column("working", sa.Boolean(), nullable=False),
    )
    op.create_index("allocations_by_job", "allocations", ["job_name", "job_id"])
    op.create_table(
        "scalers",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("job_name", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("stopped", sa.Boolean(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
    )
