"""Plans of format 2, and keys that do not depend on solverbench's own source."""

from alembic import op

from solverbench.store.rekey import rekey

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    rekey(op.get_bind())
