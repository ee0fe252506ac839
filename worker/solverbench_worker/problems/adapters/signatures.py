"""Giving an adapter the arguments of what it wraps, so that a misspelt parameter is refused before any run."""

from collections.abc import Callable, Iterable
from inspect import Parameter, Signature, signature
from typing import Any

from solverbench_worker.problems.catalogue import ALGORITHMS


def source_of(library: str, name: str) -> str:
    """For a module's `__getattr__`."""
    if (method := ALGORITHMS.get(f"{library}:{name}")) is None:
        raise AttributeError(name)
    return method.source


def names_of(function: Callable[..., Any]) -> list[str]:
    parameters = signature(function).parameters.values()
    return [one.name for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]


def with_signature(
    function: Callable[..., None], names: Iterable[str], fixed: Iterable[str] = (), takes: str = "problem"
) -> Callable[..., None]:
    """`function(problem, seed, **params)`, seen as taking these names except the `fixed` ones."""
    own = sorted(set(names) - {"self", "problem", "seed", "report", *fixed})
    function.__signature__ = Signature(  # type: ignore[attr-defined]
        [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in (takes, "seed", *own)]
    )
    return function
