"""What a migration does to a store that an earlier release wrote."""

import sqlalchemy as sa

from released.stores import unpacked
from solverbench.store import schema, upgrade
from solverbench.store.database import Database


def test_stored_reports_are_deleted_and_other_documents_stay(tmp_path):
    file = tmp_path / "store.sqlite"
    file.write_bytes(unpacked("store.sqlite.gz"))
    documents = sa.select(schema.documents.c.campaign_id, schema.documents.c.kind)
    with Database.embedded(file) as db:
        before = set(map(tuple, db.rows(documents)))
        upgrade.migrate(db)
        after = set(map(tuple, db.rows(documents)))
    reports = {(campaign_id, kind) for campaign_id, kind in before if kind == "report.json"}
    assert reports and after == before - reports | {(0, "salt")}
