"""A node's answers to submitters who ask whether stored read sets still hold here."""

import functools
import logging
import threading
from contextlib import suppress
from pathlib import Path

from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.runner import SlotTerms
from solverbench.lifecycle import asking
from solverbench.store import files, questions
from solverbench.store.database import Database, Outage

log = logging.getLogger(__name__)
NO_OPINION = ""


class Answering:
    def __init__(self, db: Database, terms: SlotTerms, cache: Path, cap: int) -> None:
        self.db, self.terms, self.cache, self.cap = db, terms, cache, cap
        self.thread: threading.Thread | None = None

    def attend(self, db: Database) -> None:
        """In a thread, since hashing a large file must not hold up the heartbeat."""
        if self.thread and self.thread.is_alive():
            return
        audience = questions.workers_of(self.terms.hardware_class)
        if asked := questions.unanswered(db, audience, self.terms.worker_id):
            self.thread = threading.Thread(target=self._answer, args=(asked,), daemon=True)
            self.thread.start()

    def _answer(self, asked: dict[int, str]) -> None:
        db = self.db
        with suppress(Outage):
            cache = FileCache(self.cache, functools.partial(files.download, db), self.cap)
            for question_id, text in asked.items():
                try:
                    answer = asking.answer_as_worker(db, text, cache.folder)
                except Exception as error:
                    log.warning("stored runs could not be checked here: %s", error)
                    answer = NO_OPINION
                questions.answer(db, question_id, self.terms.worker_id, answer)
