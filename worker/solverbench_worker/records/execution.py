"""The measured facts of one attempt, and the form in which they are stored."""

import json
import struct
import zlib
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from solverbench_worker.errors import SetupError
from solverbench_worker.records.read_set import ReadSet

# "exit": by itself, well or badly. Otherwise the limit or the request that ended it.
Ended = Literal[
    "exit", "time", "cpu_time", "memory", "output", "disk", "evaluations", "target", "cap", "cancelled"
]

# A run is disturbed when it lost more than both of these to other work, or was swapped out.
DISTURBED_SECONDS = 0.02
DISTURBED_SHARE = 0.05

_HEAD = struct.Struct("<3sB?")  # magic, format, compressed
_MAGIC, _FORMAT = b"SBX", 1
_COMPRESS_ABOVE = 1000


class SolverReport(NamedTuple):
    """One thing that a solver said about its progress."""

    time: float
    objective: float | None
    evaluations: int | None
    measures: dict[str, Any]  # numbers, and the text `answer`
    solution: str | None = None  # as JSON


@dataclass(frozen=True)
class Output:
    """What was written to one stream. A mark (end, time) says when the bytes before `end` had arrived."""

    data: bytes = b""
    marks: tuple[tuple[int, float], ...] = ()


@dataclass(frozen=True)
class Execution:
    """Times are seconds since the start, sizes are bytes, and both cover the whole process tree."""

    command: tuple[str, ...]  # the words as run; for a function, the call as one word
    ended: Ended = "exit"
    exit_code: int = 0  # negative: killed by that signal
    wall_time: float = 0.0
    cpu_time: float = 0.0
    peak_memory: int = 0
    wait_time: float = 0.0  # ready to run, while other work had the core
    steal_time: float = 0.0  # taken from the slot's cores by a hypervisor
    swapped: bool = False
    stopped_at: float | None = None  # when we began to stop it
    stdout: Output = field(default_factory=Output)
    stderr: Output = field(default_factory=Output)
    solution: bytes | None = None  # the file {solution}; a function's solutions are in its reports
    target: float | None = None  # where it was to be stopped
    python: bool = False
    reports: tuple[SolverReport, ...] = ()  # a function's, with what it returned last
    evaluations: int | None = None  # the last count that a function gave
    error: str | None = None  # the exception that ended a function
    tracing_time: float = 0.0  # for which the tracer had its cores; its own clocks stood still
    read_set: ReadSet | None = field(default=None, compare=False)  # not in the bytes: it is stored apart

    @property
    def disturbed(self) -> bool:
        lost = self.wait_time + self.steal_time
        return self.swapped or lost > max(DISTURBED_SECONDS, DISTURBED_SHARE * self.wall_time)

    @property
    def stdout_text(self) -> str:
        return self.stdout.data.decode(errors="replace")

    @property
    def stderr_text(self) -> str:
        return self.stderr.data.decode(errors="replace")

    def to_bytes(self) -> bytes:
        """A line of JSON, then the raw output and solution."""
        facts = vars(self) | {
            "stdout": (len(self.stdout.data), self.stdout.marks),
            "stderr": (len(self.stderr.data), self.stderr.marks),
            "solution": self.solution is not None,
        }
        del facts["read_set"]
        line = json.dumps(facts, separators=(",", ":")).encode()
        body = b"".join((line, b"\n", self.stdout.data, self.stderr.data, self.solution or b""))
        compress = len(body) > _COMPRESS_ABOVE
        return _HEAD.pack(_MAGIC, _FORMAT, compress) + (zlib.compress(body, 1) if compress else body)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        try:
            magic, version, compressed = _HEAD.unpack_from(stored)
            if magic != _MAGIC:
                raise ValueError("it is not a record of a run")
            if version != _FORMAT:
                raise SetupError(f"a stored run has format {version}; upgrade solverbench to read it")
            body = bytes(stored[_HEAD.size :])
            line, _, rest = (zlib.decompress(body) if compressed else body).partition(b"\n")
            facts = json.loads(line)
            for stream in ("stdout", "stderr"):
                size, marks = facts[stream]
                if len(rest) < size:
                    raise ValueError("its output is cut short")
                facts[stream], rest = Output(rest[:size], tuple(map(tuple, marks))), rest[size:]
            facts["solution"] = rest if facts["solution"] else None
            facts["command"] = tuple(facts["command"])
            facts["reports"] = tuple(SolverReport(*report) for report in facts["reports"])
            return cls(**facts)
        except (ValueError, KeyError, TypeError, struct.error, zlib.error) as error:
            raise SetupError(f"a stored run is damaged: {error}") from None
