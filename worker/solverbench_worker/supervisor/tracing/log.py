"""The memory that a tracer shares with its supervisor.

The tracer writes while the thread is stopped, so once a run's processes have ended its log is complete,
and no message is needed. The supervisor starts a new log by counting up RUN.
"""

import mmap

from solverbench_worker.records.accesses import Trouble

RUN, INSTANCE_LENGTH, LOGGED_RUN, END, STOPS, TROUBLE, PEAK, WROTE, _NUMBERS = range(9)
_INSTANCE_AT = 8 * _NUMBERS
_ENTRIES_AT = _INSTANCE_AT + 16 * 4096
_SIZE = 24_000_000  # only the pages that are used take memory


class Log:
    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _SIZE)
        self.numbers = memoryview(self._memory)[:_INSTANCE_AT].cast("q")
        self.numbers[LOGGED_RUN] = -1

    def begin(self, instance: bytes) -> None:
        """The supervisor announces a run, with the files of its instance, which it must not alter, between NULs."""
        self._memory[_INSTANCE_AT : _INSTANCE_AT + len(instance)] = instance
        self.numbers[INSTANCE_LENGTH] = len(instance)
        self.numbers[RUN] += 1

    def follow(self) -> bytes:
        """The tracer turns to the run that was announced, and learns its instance."""
        numbers = self.numbers
        numbers[END] = _ENTRIES_AT
        numbers[STOPS] = numbers[TROUBLE] = numbers[PEAK] = numbers[WROTE] = 0
        numbers[LOGGED_RUN] = numbers[RUN]
        return self._memory[_INSTANCE_AT : _INSTANCE_AT + numbers[INSTANCE_LENGTH]]

    def append(self, entry: bytes) -> None:
        start = self.numbers[END]
        end = start + len(entry)
        if end > _SIZE:
            return self.report(Trouble.TOO_MANY)
        self._memory[start:end] = entry
        self.numbers[END] = end

    def report(self, trouble: Trouble) -> None:
        self.numbers[TROUBLE] = max(self.numbers[TROUBLE], trouble)

    def number(self, place: int) -> int:
        """For the present run, which may not have made a call yet."""
        return self.numbers[place] if self.numbers[LOGGED_RUN] == self.numbers[RUN] else 0

    def entries(self) -> bytes:
        return self._memory[_ENTRIES_AT : self.number(END)]
