"""On a cluster, the submitter and the workers each see files that the others do not. So they ask each other."""

import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from solverbench.campaign import unshipped
from solverbench.campaign.plan import Plan
from solverbench.campaign.reads import Reads
from solverbench.lifecycle.looking import (
    Change,
    Findings,
    FolderOf,
    Look,
    findings_from_text,
    findings_to_text,
    links_to,
)
from solverbench.store import campaigns, plans, questions, read_sets, workers
from solverbench.store.database import Database
from solverbench.store.records import MIXED
from solverbench_worker.records.read_set import Root

WORKERS_PATIENCE = 60.0
ATTENDANCE = 20.0  # for this long after its last sign of life, a submitter is waited for
ATTENDED_UNTIL = "attended until"
POLL = 0.03


def ask_workers(db: Database, plan: Plan, hardware_class: str | None, ids: Iterable[int]) -> list[Findings]:
    """What each worker of the class finds, or of each class of a mixed campaign. Empty if none is online."""
    if hardware_class == MIXED:
        online = [
            one.hardware_class for one in workers.classes_online(db) if one.threads == plan.limits.threads
        ]
        asked, ids = [name for name in online if name in (plan.classes or online)], list(ids)
        return [findings for name in asked for findings in ask_workers(db, plan, name, ids)]
    if hardware_class is None or not workers.able(db, hardware_class):
        return []
    text = json.dumps({"plan": plan.model_dump_json(), "read_sets": list(ids)})
    deadline = time.monotonic() + WORKERS_PATIENCE
    with questions.asked(db, questions.workers_of(hardware_class), text) as question_id:
        while True:
            answers = questions.answers_to(db, question_id)
            if workers.able(db, hardware_class) <= answers.keys() or time.monotonic() > deadline:
                return [findings_from_text(answer) for answer in answers.values() if answer]
            time.sleep(3 * POLL)


def answer_as_worker(db: Database, question: str, folder_of: FolderOf) -> str:
    asked = json.loads(question)
    plan = Plan.model_validate_json(asked["plan"])
    return findings_to_text(look_as_worker(db, plan, read_sets.load(db, asked["read_sets"]), folder_of))


def look_as_worker(
    db: Database, plan: Plan, candidates: Mapping[int, Reads], folder_of: FolderOf
) -> Findings:
    with Look(plan, folder_of, read_sets.salt(db), instances_apart=not plan.shared) as look:
        return look.findings(candidates.values())


def ask_submitter(db: Database, campaign_id: int, reads: Reads) -> list[Change]:
    """The files of which the submitter has another copy. It can say so only while it waits for the campaign."""
    if not _is_attended(db, campaign_id):
        return []
    with questions.asked(db, questions.submitter_of(campaign_id), str(reads.id)) as question_id:
        while _is_attended(db, campaign_id):
            if answer := questions.answers_to(db, question_id).get(questions.SUBMITTER):
                return findings_from_text(answer).get(reads.id, [])
            time.sleep(POLL)
    return []


def attend(db: Database, campaign_id: int, seconds: float = ATTENDANCE) -> None:
    campaigns.save_document(db, campaign_id, ATTENDED_UNTIL, str(db.time() + seconds))


class Attendant:
    """The submitter, while it waits for its campaign."""

    def __init__(self, db: Database, campaign_id: int) -> None:
        self.db, self.campaign_id = db, campaign_id
        self._renew_at = 0.0
        self._plan: Plan | None = None

    def tick(self) -> None:
        if time.monotonic() > self._renew_at:
            attend(self.db, self.campaign_id)
            self._renew_at = time.monotonic() + ATTENDANCE / 4
        audience = questions.submitter_of(self.campaign_id)
        for question_id, text in questions.unanswered(self.db, audience, questions.SUBMITTER).items():
            questions.answer(self.db, question_id, questions.SUBMITTER, self._answer(int(text)))

    def leave(self) -> None:
        campaigns.discard_document(self.db, self.campaign_id, ATTENDED_UNTIL)

    def _answer(self, read_set_id: int) -> str:
        self._plan = plan = self._plan or plans.load(self.db, self.campaign_id)
        nothing: dict[str, Path] = {}  # the workers have the shipped files as they were submitted
        asked = read_sets.load(self.db, [read_set_id]).values()
        with Look(plan, links_to(nothing), read_sets.salt(self.db), instances_apart=not plan.shared) as look:
            found = look.as_submitter(asked).get(read_set_id, [])
        installed = [one for one in found if one.entry and one.entry.root is not Root.SHIPPED]
        missed = [path for reads in asked for path in unshipped.missed_by(reads, plan)]
        changes = installed + [Change(path, unshipped.NOT_SHIPPED) for path in missed]
        return findings_to_text({read_set_id: changes})


def _is_attended(db: Database, campaign_id: int) -> bool:
    until = campaigns.document(db, campaign_id, ATTENDED_UNTIL)
    return until is not None and float(until) > db.time()
