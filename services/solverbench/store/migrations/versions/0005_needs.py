"""What algorithms need, what workers have, and the cluster's pools with their seats."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("campaigns", sa.Column("needs", sa.JSON()))
    op.add_column("workers", sa.Column("has", sa.JSON()))
    op.add_column("cells", sa.Column("line", sa.Text()))
    in_line = sa.text("cells.line IS NOT NULL")
    op.create_index(
        "cells_in_line",
        "cells",
        ["state", "campaign_id", "line", "position"],
        postgresql_where=in_line,
        sqlite_where=in_line,
    )
    op.create_table(
        "pools",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("seats", sa.Integer(), nullable=False),
    )
    op.create_table(
        "seats",
        sa.Column("pool", sa.Text(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("token", sa.BigInteger(), nullable=False),
        sa.Column("cell_id", sa.BigInteger()),
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
    )
