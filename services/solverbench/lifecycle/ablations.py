"""What an ablation takes from the campaign that it explains."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from solverbench.campaign.file.load import Campaign
from solverbench.campaign.plan import Plan
from solverbench.lifecycle.reruns import in_words
from solverbench.lifecycle.reuse import NOT_OBSERVED, Review
from solverbench.store import campaigns, files, read_counts
from solverbench.store.database import Database

CHANGED = "changed since tuning"  # the kind of a document


@contextmanager
def with_stored_files(db: Database, plan: Plan) -> Iterator[Campaign]:
    """Its programs' files as they were submitted, whatever has become of them since."""
    executable = {file.sha256: file.executable for code in plan.codes for file in code.files.values()}
    with tempfile.TemporaryDirectory(prefix="solverbench-") as folder:
        sources = {digest: Path(folder, digest) for digest in (*executable, *plan.archives)}
        for digest, path in sources.items():
            with path.open("wb") as file:
                file.writelines(files.download(db, digest))
            path.chmod(0o755 if executable.get(digest) else 0o644)
        yield Campaign(Path(plan.folder, plan.name), plan, sources)


def note_changes(db: Database, campaign_id: int, plan: Plan, verdict: Review) -> None:
    """Remember the files that the campaign's runs read and that differ now. It ablates the solver as it is."""
    assert plan.ablation is not None
    tuned_with = read_counts.in_use(db, plan.ablation.campaign_id)
    changes = [one for key in tuned_with for one in verdict.stale.get(key, ()) if one != NOT_OBSERVED]
    waived = {path for one in verdict.accepted.values() for path in one.despite}
    notes = []
    if changes:
        notes.append(
            f"Since {plan.ablation.campaign} ran, {in_words(changes)}. These runs are of today's files."
        )
    if waived:
        notes.append(f"Stored runs were kept despite changes to {', '.join(sorted(waived))}.")
    campaigns.save_document(db, campaign_id, CHANGED, " ".join(notes))


def changes_noted(db: Database, campaign_id: int) -> str:
    """Empty if there were none."""
    return campaigns.document(db, campaign_id, CHANGED) or ""
