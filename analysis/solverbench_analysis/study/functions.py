"""Which problems are instances of one function: shifted or rotated copies of it, in one dimension."""

import re
from typing import NamedTuple

from solverbench_analysis.study.study import Study


class Function(NamedTuple):
    suite: str  # empty where the study does not say
    name: str
    dimension: int
    group: str | None

    @property
    def order(self) -> tuple[str, list[int], str, int]:
        """Puts f2 before f10."""
        return self.suite, list(map(int, re.findall(r"\d+", self.name))), self.name, self.dimension


def functions_of(study: Study) -> dict[str, Function]:
    """For each problem that has the features `function` and `dimension`, and a best known value."""
    records = study.record.instances if study.record else ()
    suites = {one.name: str(one.problem.arguments.get("name", "")) for one in records if one.problem}
    found = {}
    for name, features in study.protocol.features.items():
        function, dimension, group = (features.get(key) for key in ("function", "dimension", "group"))
        sized = isinstance(dimension, int | float) and dimension >= 1 and float(dimension).is_integer()
        if isinstance(function, str) and sized and name in study.protocol.best_known:
            suite = str(features.get("suite", suites.get(name, ""))).lower()
            size = int(features["dimension"])
            found[name] = Function(suite, function, size, group if isinstance(group, str) else None)
    return found
