"""A parameter space: which configurations exist, and how each is passed to a command."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, Protocol

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces import inline
from solverbench_analysis.spaces.configurations_file import read_configurations
from solverbench_analysis.spaces.expression import Expression
from solverbench_analysis.spaces.parameter import Parameter, SwitchForm

# A space counts as all forbidden when this many random configurations are.
TRIES = 20_000
MAX_PARAMETERS = 500


class Random(Protocol):
    def random(self) -> float: ...


class Space:
    """A configuration is a dict of the active parameters, in the order in which they were declared."""

    def __init__(
        self, parameters: Sequence[Parameter], forbidden: Sequence[Expression] = (), place: str = "space"
    ) -> None:
        self.parameters, self.forbidden, self.place = list(parameters), list(forbidden), place
        self.names = [parameter.name for parameter in parameters]
        self.starts: list[dict[str, Any]] = []
        self._check_names()
        self._order = self._dependency_order()
        self._fallback = self._some_configuration()
        self._declared_default = None
        if any(parameter.default is not None for parameter in parameters):
            self._declared_default = self.configuration({}, f"{place}: the defaults")
            for parameter in parameters:  # also those that are inactive by default
                if parameter.default is not None and parameter.expressions == [parameter.condition]:
                    parameter.admit(parameter.default, {}, f"{place}: the defaults")

    @classmethod
    def from_table(cls, table: Mapping[str, Any], place: str) -> "Space":
        """Read the inline form of a campaign file."""
        return cls(*inline.read_table(table, place), place)

    def to_table(self) -> dict[str, Any]:
        return inline.write_table(self.parameters, self.forbidden)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Space":
        return cls.from_table(dict(data["table"]), "space").with_starts(data["starts"], "space")

    def to_json(self) -> dict[str, Any]:
        # Pairs, because the order of parameters matters and a JSON store need not keep that of keys.
        return {"table": [list(pair) for pair in self.to_table().items()], "starts": self.starts}

    def with_starts(self, configurations: Sequence[Mapping[str, Any]] | Path, place: str) -> "Space":
        """The same space with configurations to try first, given as tables or in irace's file."""
        if isinstance(configurations, Path):
            rows = read_configurations(configurations, self.names)
        else:
            rows = [(f"{place}[{i}]", row) for i, row in enumerate(configurations, 1)]
        space = Space(self.parameters, self.forbidden, self.place)
        for where, row in rows:
            if (start := self.configuration(row, where)) not in space.starts:
                space.starts.append(start)
        return space

    @property
    def expressions(self) -> list[Expression]:
        return [*(part for parameter in self.parameters for part in parameter.expressions), *self.forbidden]

    @property
    def default(self) -> dict[str, Any] | None:
        """The declared defaults, or else the first starting configuration."""
        return self._declared_default or (self.starts[0] if self.starts else None)

    def configuration(self, given: Mapping[str, Any], place: str) -> dict[str, Any]:
        """Check a user's configuration. Defaults fill its gaps, and inactive parameters are left out."""
        for name in given:
            if name not in self.names:
                raise InputError(f"{place}: {inline.unknown('parameter', name, self.names)}")
        params: dict[str, Any] = {}
        for _, parameter in self._order:
            if parameter.active(params):
                only = parameter.domain[0] if len(parameter.domain) == 1 else None
                choices = [v for v in (given.get(parameter.name), parameter.default, only) if v is not None]
                if not choices:
                    raise InputError(f"{place}: {parameter.name} is active, and has no value")
                params[parameter.name] = parameter.admit(choices[0], params, place)
        if rule := self._broken_rule(params):
            raise InputError(f"{place}: this configuration is forbidden by `{rule.text}` ({rule.place})")
        return self._in_order(params)

    def at(self, positions: Sequence[float]) -> dict[str, Any] | None:
        """The configuration at one position from 0 to 1 for each parameter, or None if it is not allowed."""
        params = self._fill(positions)
        if isinstance(params, Parameter) or self._broken_rule(params):
            return None
        return self._in_order(params)

    def positions(self, params: Mapping[str, Any]) -> list[float]:
        """The reverse of `at`, with NaN for an inactive parameter."""
        nan = float("nan")
        return [p.position(params[p.name], params) if p.name in params else nan for p in self.parameters]

    def sample(self, rng: Random) -> dict[str, Any]:
        """A random allowed configuration. `rng` is Python's or NumPy's."""
        for _ in range(TRIES):
            if (params := self.at([rng.random() for _ in self.parameters])) is not None:
                return params
        return self._fallback

    def switches(self, params: Mapping[str, Any], form: SwitchForm | None = None) -> list[str]:
        """The words for `{params}`. `form` writes the parameters that have no switch of their own."""
        return [word for p in self.parameters if p.name in params for word in p.words(params[p.name], form)]

    def _fill(self, positions: Sequence[float]) -> dict[str, Any] | Parameter:
        """The values, or the parameter whose range the others left empty."""
        params: dict[str, Any] = {}
        for i, parameter in self._order:
            if parameter.active(params):
                if (value := parameter.at(positions[i], params)) is None:
                    return parameter
                params[parameter.name] = value
        return params

    def _in_order(self, params: Mapping[str, Any]) -> dict[str, Any]:
        return {name: params[name] for name in self.names if name in params}

    def _broken_rule(self, params: Mapping[str, Any]) -> Expression | None:
        return next((rule for rule in self.forbidden if rule.holds(params)), None)

    def _check_names(self) -> None:
        if not 0 < len(self.names) <= MAX_PARAMETERS:
            raise InputError(
                f"{self.place}: a space needs 1 to {MAX_PARAMETERS} parameters, not {len(self.names)}"
            )
        for i, parameter in enumerate(self.parameters):
            if parameter.name in self.names[:i]:
                raise parameter.error("a parameter of this name is already declared")
        choices = {p.name: (p.domain, p.kind == "ordinal") for p in self.parameters if not p.numeric}
        for expression in self.expressions:
            expression.bind(self.names, choices)
            for name in sorted(expression.names - set(self.names)):
                raise InputError(
                    f"{expression.place}: `{expression.text}`: "
                    + inline.unknown("parameter", name, self.names)
                    + " (text needs quotation marks)"
                )

    def _dependency_order(self) -> list[tuple[int, Parameter]]:
        graph = {p.name: sorted(name for e in p.expressions for name in e.names) for p in self.parameters}
        try:
            order = [self.names.index(name) for name in TopologicalSorter(graph).static_order()]
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise self.parameters[self.names.index(cycle[0])].error(
                f"the conditions form a cycle: {' depends on '.join(cycle)}"
            ) from None
        return [(i, self.parameters[i]) for i in order]

    def _some_configuration(self) -> dict[str, Any]:
        """Find one allowed configuration, and try enough of them to meet an expression that cannot work."""
        rng = random.Random(0)
        causes: Counter[str] = Counter()
        found = None
        for tried in range(TRIES):
            params = self._fill([rng.random() for _ in self.parameters])
            if isinstance(params, Parameter):
                causes[f"{params.place}: the range of {params.name} is empty"] += 1
            elif broken := [rule for rule in self.forbidden if rule.holds(params)]:
                causes.update(f"{rule.place}: `{rule.text}` holds" for rule in broken)
            else:
                found = params
            if found is not None and tried >= 100:
                return self._in_order(found)
        cause, count = causes.most_common(1)[0]
        raise InputError(
            f"{cause} for {count / TRIES:.0%} of {TRIES} random configurations, "
            "and none was allowed: the whole space is forbidden"
        )
