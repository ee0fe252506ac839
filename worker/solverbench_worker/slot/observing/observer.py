"""The read sets of one supervisor's runs."""

from time import monotonic, thread_time
from typing import Any

from solverbench_worker.errors import SetupError
from solverbench_worker.records.accesses import EXPLANATIONS, Seen, Trouble
from solverbench_worker.records.execution import Output
from solverbench_worker.records.job import Program
from solverbench_worker.records.read_set import CHANGED, ReadSet
from solverbench_worker.slot.observing import check
from solverbench_worker.slot.observing.log_key import log_key
from solverbench_worker.slot.observing.places import Places
from solverbench_worker.slot.observing.recording import Recording
from solverbench_worker.slot.observing.usage import Scene

_MOST_REMEMBERED, _LONGEST_REMEMBERED = 64, 1_000_000
_CHECKING_SHARE = 0.005  # of the time, for looking whether a template's imports have changed


class AltersInstance(Exception):
    """The run was ended as it was about to alter its instance."""


class Observer:
    """Most runs of a program leave the same log, and then share one read set, which is made once."""

    def __init__(self, unobserved: str | None) -> None:
        self.unobserved = unobserved
        self._known: dict[object, Recording] = {}
        self._import_trouble, self._import_log = Trouble.NONE, b""
        self._imports: Recording | None = None
        self._to_check = ReadSet()  # the entries of the imports for which no stamp vouches
        self._check_at = 0.0

    def imported(self, seen: Seen, scene: Scene, places: Places) -> None:
        """What a template read is part of each of its runs."""
        self._import_trouble, self._import_log = Trouble(seen.trouble), seen.log
        _refuse_if_untraceable(self._import_trouble, places.program)
        self._imports = Recording(self._import_log, scene, places)
        self._to_check = self._imports.read_set

    def imports_hold(self) -> bool:
        """If not, the template holds old code. Until that is noticed, its read sets name the old files."""
        if self._imports is None or monotonic() < self._check_at:
            return True
        before = thread_time()
        settled = self._imports.is_settled()
        changes = check.differences(self._to_check, self._imports.program)
        hold = self._imports.is_current() and all(change.entry.value == CHANGED for change in changes)
        if hold and settled:  # any change from now on gives a file another stamp
            self._to_check = self._imports.without_stamped
        self._check_at = monotonic() + min(1.0, (thread_time() - before) / _CHECKING_SHARE)
        return hold

    def with_read_set(
        self, facts: dict[str, Any], seen: Seen | None, scene: Scene, places: Places
    ) -> dict[str, Any]:
        """A supervisor's facts of a run, with its read set."""
        if facts["ended"] == "cancelled":
            return facts
        if seen is None:
            return facts | {"read_set": ReadSet(unobserved=self.unobserved)}
        trouble = max(Trouble(seen.trouble), self._import_trouble)
        if trouble is Trouble.ALTERS_INSTANCE:
            raise AltersInstance
        _refuse_if_untraceable(trouble, places.program)
        if trouble is Trouble.IO_URING and facts["ended"] == "exit" and facts["exit_code"]:
            facts["stderr"] = _with_note(facts["stderr"], EXPLANATIONS[trouble], facts["wall_time"])
        return facts | {"read_set": self._read_set(trouble, seen.log, scene, places)}

    def _read_set(self, trouble: Trouble, log: bytes, scene: Scene, places: Places) -> ReadSet:
        if trouble > Trouble.IO_URING:
            return ReadSet(unobserved=EXPLANATIONS[trouble])
        key = log_key(log, scene.folder), places.identity(), scene.instance_copy
        recording = self._known.get(key)
        if not (recording and recording.suits(places) and recording.is_current(apart_from=self._imports)):
            recording = Recording(self._import_log + log, scene, places)
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
            if len(log) < _LONGEST_REMEMBERED and recording.can_serve_again():
                self._known[key] = recording
        return recording.read_set


def _refuse_if_untraceable(trouble: Trouble, program: Program) -> None:
    if trouble > Trouble.ALTERS_INSTANCE:
        name = program.command[0] if program.command else program.python
        raise SetupError(f"{name} cannot be observed: {EXPLANATIONS[trouble]}")


def _with_note(stream: Output, note: str, time: float) -> Output:
    """On its last line, which is what a crash is reported with."""
    data = stream.data.rstrip() + f" [solverbench: {note}]\n".encode()
    return Output(data, ((len(data), time),))
