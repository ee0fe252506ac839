"""A campaign's test runs as an ASlib scenario."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path

from solverbench.errors import InputError
from solverbench.results.bundle.archive import replacing
from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.wording import count

RUN_STATUS = {"ok": "ok", "timeout": "timeout", "memout": "memout", "crash": "crash"}
RUN_STATUSES = "{ok, timeout, memout, not_applicable, crash, other}"
FEATURE_STATUSES = "{ok, timeout, memout, presolved, crash, other, unknown}"
KEYS = [("instance_id", "STRING"), ("repetition", "NUMERIC")]
README = """\
{scenario}: the test runs of a campaign, exported by solverbench.

Algorithms: {algorithms}. They ran on {instances}.
The campaign's bundle has their commands, parameters and versions.

The column {measure} is the {label}, and {better} is better. Times are as measured, with no penalty.
The time limit was {limit}. ASlib wants whole numbers, so description.txt rounds limits up.

Missing values (?) are not imputed. In algorithm_runs.arff they belong to runs that gave no finite value, and
runstatus says why: "crash" is a solver that ended abnormally, and "other" one that gave no result or an invalid one.
The features were given by the campaign's author, not computed. One that was not given for an instance is missing,
and that instance's feature status is "other".
"""


def write_aslib(folder: Path, analysis: Analysis) -> None:
    """Times are written as measured, with the cutoff beside them, since ASlib leaves the penalty to the reader."""
    study, metric, runs = analysis.pooled or analysis.study, analysis.metric, analysis.scores.runs
    timed = metric.is_run_time
    if timed and metric.budgets:
        raise InputError(
            "ASlib has one time limit for a scenario, and this campaign's differ; use its runs.csv"
        )
    measure = "runtime" if timed else re.sub(r"\W", "_", metric.name)
    measured = study.runs.dropna(subset="run").drop_duplicates("run").set_index("run")
    values = runs["run"].map(measured[metric.column]) if timed else runs["score"].where(~runs["failed"])
    # A run that ended well but past the cutoff, or with no result, is not "ok" to ASlib.
    late = "timeout" if timed else "other"
    statuses = [
        late if failed and status == "ok" else "ok" if not failed else RUN_STATUS.get(status, "other")
        for status, failed in zip(runs["status"], runs["failed"], strict=True)
    ]
    repetitions = runs.groupby(["instance", "algorithm"])["seed"].rank(method="first").astype(int)
    rows = zip(runs["instance"], repetitions, runs["algorithm"], values, statuses, strict=True)
    instances, known = list(dict.fromkeys(runs["instance"])), study.protocol.features
    features = sorted(
        {
            name
            for one in instances
            for name, value in known.get(one, {}).items()
            if not isinstance(value, str)
        }
    )
    memory = study.record.limits.memory if study.record else None
    scenario = re.sub(r"[^\w.-]", "_", study.record.name if study.record else folder.name, flags=re.ASCII)
    cutoff = metric.budget if timed else study.protocol.cutoff
    algorithms = sorted(set(runs["algorithm"]))
    feature_rows = [[known.get(one, {}).get(name) for name in features] for one in instances]
    feature_rows = [[None if isinstance(value, str) else value for value in row] for row in feature_rows]
    description = {
        "scenario_id": scenario,
        "performance_measures": [measure],
        "maximize": [metric.direction == "maximize"],
        "performance_type": ["runtime" if timed else "solution_quality"],
        "algorithm_cutoff_time": math.ceil(cutoff) if cutoff else "?",
        **({"algorithm_cutoff_time_exact": cutoff} if cutoff and cutoff % 1 else {}),
        "algorithm_cutoff_memory": math.ceil(memory / 10**6) if memory else "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "features_deterministic": features,
        "features_stochastic": [],
        "number_of_feature_steps": 1,
        "feature_steps": {"given": {"provides": features}},
        "default_steps": ["given"],
        # The specification lists the algorithms in the first way, and ASlib's own scenarios in the second.
        "algorithms_deterministic": [],
        "algorithms_stochastic": algorithms,
        "metainfo_algorithms": {name: {"configuration": "", "deterministic": False} for name in algorithms},
    }
    texts = {
        "readme.txt": README.format(
            scenario=scenario,
            algorithms=", ".join(algorithms),
            instances=count(len(instances), "instance"),
            measure=measure,
            label=metric.label,
            better="lower" if metric.direction == "minimize" else "higher",
            limit=f"{'set by instance, up to ' * bool(study.protocol.cutoffs)}{cutoff:g} s"
            if cutoff
            else "not set",
        ),
        # A JSON value is also a YAML one.
        "description.txt": "".join(f"{key}: {json.dumps(value)}\n" for key, value in description.items()),
        "algorithm_runs.arff": _arff(
            f"ALGORITHM_RUNS_{scenario}",
            [*KEYS, ("algorithm", "STRING"), (measure, "NUMERIC"), ("runstatus", RUN_STATUSES)],
            rows,
        ),
        "feature_values.arff": _arff(
            f"FEATURE_VALUES_{scenario}",
            [*KEYS, *((name, "NUMERIC") for name in features)],
            ((one, 1, *row) for one, row in zip(instances, feature_rows, strict=True)),
        ),
        "feature_runstatus.arff": _arff(
            f"FEATURE_RUNSTATUS_{scenario}",
            [*KEYS, ("given", FEATURE_STATUSES)],
            (
                (one, 1, "other" if None in row else "ok")
                for one, row in zip(instances, feature_rows, strict=True)
            ),
        ),
    }
    for name, text in texts.items():
        with replacing(folder / name) as partial:
            partial.write_text(text, encoding="utf-8")


def _arff(relation: str, attributes: Sequence[tuple[str, str]], rows: Iterable[Sequence[object]]) -> str:
    head = [f"@RELATION {relation}", "", *(f"@ATTRIBUTE {_value(name)} {kind}" for name, kind in attributes)]
    return "\n".join([*head, "", "@DATA", *(",".join(map(_value, row)) for row in rows)]) + "\n"


def _value(value: object) -> str:
    if isinstance(value, str):
        return value if re.fullmatch(r"[\w./-]+", value) else "'" + re.sub(r"(['\\])", r"\\\1", value) + "'"
    return str(value) if isinstance(value, Real) and math.isfinite(value) else "?"
