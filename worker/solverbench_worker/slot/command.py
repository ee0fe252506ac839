"""Placeholders in the words of a command. No word is ever split again or given to a shell."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from solverbench_worker.errors import SetupError
from solverbench_worker.records.job import Job

_PLACEHOLDER = re.compile(r"\{(?P<escaped>\{[^\W\d]\w*\})\}|\{(?P<name>[^\W\d]\w*)\}")


def placeholders(words: Iterable[str]) -> set[str]:
    """The names used. Only `{identifier}` is one; `{{name}}` stands for the text `{name}`."""
    return {match["name"] for word in words for match in _PLACEHOLDER.finditer(word) if match["name"]}


def expand(words: Iterable[str], values: Mapping[str, Any], switches: Sequence[str] = ()) -> tuple[str, ...]:
    """Fill in the placeholders. `{params}` as a whole word becomes the words of `switches`."""

    def fill(match: re.Match[str]) -> str:
        name = match["name"]
        if name is None:
            return match["escaped"]
        if name == "params":
            raise SetupError(f"{{params}} stands for several words, so it cannot be part of {match.string!r}")
        if values.get(name) is None:
            raise SetupError(
                f"{{{name}}} in {match.string!r} has no value; write {{{{{name}}}}} for plain text"
            )
        return _as_word(values[name])

    expanded: list[str] = []
    for word in words:
        expanded.extend(switches if word == "{params}" else [_PLACEHOLDER.sub(fill, word)])
    if any("\0" in word for word in expanded):
        raise SetupError(f"a command cannot hold a NUL character: {expanded!r}")
    return tuple(expanded)


def job_values(job: Job) -> dict[str, Any]:
    """What an algorithm may ask for by name, beside its parameters."""
    limits = job.limits
    seconds = limits.time if limits.time is not None else limits.cpu_time
    return {
        **job.features,
        **{name: str(path) for name, path in job.companions.items()},
        "instance": str(job.instance),
        "seed": job.seed,
        # Many solvers refuse "60.0" where they take "60".
        "time_limit": int(seconds) if seconds is not None and float(seconds).is_integer() else seconds,
        "evaluations": limits.evaluations,
        "threads": limits.threads,
    }


def _as_word(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
