"""Plans of format 2, and keys that do not depend on solverbench's own source. No stored report.json."""

from alembic import op

from solverbench.store.rekey import rekey

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    rekey(op.get_bind())
    # Nothing ever read these: a report is made from the runs.
    op.execute("DELETE FROM documents WHERE kind = 'report.json'")
