"""Campaigns that use several hardware classes, and the class of each of their cells."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("campaigns", sa.Column("classes", sa.JSON(none_as_null=True)))
    op.add_column("campaigns", sa.Column("class_wait", sa.Double()))
    op.add_column("campaigns", sa.Column("cells_together", sa.Integer()))
    op.add_column("cells", sa.Column("hardware_class", sa.Text()))
    pending = sa.text("cells.state || '' = 'pending' AND cells.hardware_class IS NOT NULL")
    op.create_index(
        "cells_by_class",
        "cells",
        ["campaign_id", "hardware_class", "position"],
        postgresql_where=pending,
        sqlite_where=pending,
    )
