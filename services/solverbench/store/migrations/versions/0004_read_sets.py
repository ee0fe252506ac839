"""Read sets. The runs that 0.1.0 stored get one that holds what it knew of their programs."""

import secrets

import sqlalchemy as sa
from alembic import op

from solverbench.store.released_reads import give_read_sets

revision = "0004"
down_revision = "0003"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("runs", sa.Column("read_set_id", sa.BigInteger()))
    op.add_column("runs", sa.Column("validator_read_set_id", sa.BigInteger()))
    op.add_column("reported_plans", sa.Column("read_set_ids", sa.JSON()))
    op.create_table(
        "read_sets",
        sa.Column("id", Id, primary_key=True, autoincrement=False),
        sa.Column("program", sa.Text(), nullable=False),
        sa.Column("base", sa.BigInteger()),
        sa.Column("stored_at", sa.Double(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "accepted_read_sets",
        sa.Column("number", Id, primary_key=True),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("read_set_id", sa.BigInteger(), nullable=False),
        sa.Column("binding", sa.Boolean(), nullable=False),
        sa.Column("despite", sa.JSON(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("accepted_by_campaign", "accepted_read_sets", ["campaign_id", "read_set_id"], unique=True)
    op.create_table(
        "questions",
        sa.Column("id", Id, primary_key=True),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("asked_at", sa.Double(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "answers",
        sa.Column("question_id", sa.BigInteger(), primary_key=True),
        sa.Column("worker_id", sa.Integer(), primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
    )
    salt = sa.text("INSERT INTO documents (campaign_id, kind, text) VALUES (0, 'salt', :salt)")
    op.execute(salt.bindparams(salt=secrets.token_hex(16)))
    give_read_sets(op.get_bind())
