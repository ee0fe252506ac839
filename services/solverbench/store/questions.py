"""Questions about files that only another machine can answer: a submitter's to the workers, and the reverse."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from solverbench.store.database import Database, Outage
from solverbench.store.schema import answers, questions

q, a = questions.c, answers.c
SUBMITTER = 0  # in place of a worker's id
ABANDONED_AFTER = 3600.0
UNANSWERED = sa.select(q.id, q.text).where(
    q.audience == sa.bindparam("audience"),
    ~sa.exists().where(a.question_id == q.id, a.worker_id == sa.bindparam("worker")),
)


def workers_of(hardware_class: str) -> str:
    return f"class {hardware_class}"


def submitter_of(campaign_id: int) -> str:
    return f"campaign {campaign_id}"


@contextmanager
def asked(db: Database, audience: str, text: str) -> Iterator[int]:
    """The question stands until the block ends."""
    insert = sa.insert(questions).values(audience=audience, text=text, asked_at=db.now)
    question_id = db.scalar(insert.returning(q.id))
    try:
        yield question_id
    finally:
        with suppress(Outage):
            db.write(
                sa.delete(questions).where((q.id == question_id) | (q.asked_at < db.now - ABANDONED_AFTER))
            )
            db.write(sa.delete(answers).where(a.question_id.not_in(sa.select(q.id))))


def withdraw(db: Database, audience: str) -> None:
    db.write(sa.delete(questions).where(q.audience == audience))
    db.write(sa.delete(answers).where(a.question_id.not_in(sa.select(q.id))))


def unanswered(db: Database, audience: str, worker_id: int) -> dict[int, str]:
    return {row.id: row.text for row in db.rows(UNANSWERED, {"audience": audience, "worker": worker_id})}


def answer(db: Database, question_id: int, worker_id: int, text: str) -> None:
    insert = db.upsert(answers).values(question_id=question_id, worker_id=worker_id, text=text)
    db.write(insert.on_conflict_do_nothing())


def answers_to(db: Database, question_id: int) -> dict[int, str]:
    """By worker."""
    query = sa.select(a.worker_id, a.text).where(a.question_id == question_id)
    return {row.worker_id: row.text for row in db.rows(query)}
