"""A campaign's test runs as an ASlib scenario."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from solverbench.results.bundle.archive import replacing
from solverbench_analysis.analysis.result import Analysis

RUN_STATUS = {"ok": "ok", "timeout": "timeout", "memout": "memout", "crash": "crash"}
RUN_STATUSES = "{ok, timeout, memout, not_applicable, crash, other}"
FEATURE_STATUSES = "{ok, timeout, memout, presolved, crash, other, unknown}"
KEYS = [("instance_id", "STRING"), ("repetition", "NUMERIC")]


def write_aslib(folder: Path, analysis: Analysis) -> None:
    """Times are written as measured, with the cutoff beside them, since ASlib leaves the penalty to the reader."""
    study, metric, runs = analysis.study, analysis.metric, analysis.scores.runs
    timed = metric.is_run_time
    measure = "runtime" if timed else re.sub(r"\W", "_", metric.name)
    measured = study.runs.dropna(subset="run").drop_duplicates("run").set_index("run")
    values = runs["run"].map(measured[metric.column]) if timed else runs["score"].where(~runs["failed"])
    # A run that ended well but past the cutoff, or with no result, is not "ok" to ASlib.
    late = "timeout" if timed else "other"
    statuses = [
        late if failed and status == "ok" else "ok" if not failed else RUN_STATUS.get(status, "other")
        for status, failed in zip(runs["status"], runs["failed"], strict=True)
    ]
    repetitions = runs["seed"].rank(method="dense").astype(int)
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
    description = {
        "scenario_id": study.record.name if study.record else folder.name,
        "performance_measures": [measure],
        "maximize": [metric.direction == "maximize"],
        "performance_type": ["runtime" if timed else "solution_quality"],
        "algorithm_cutoff_time": metric.budget if timed else study.protocol.cutoff or "?",
        "algorithm_cutoff_memory": memory / 10**6 if memory else "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "features_deterministic": features,
        "features_stochastic": [],
        "number_of_feature_steps": 1,
        "feature_steps": {"given": {"provides": features}},
        "default_steps": ["given"],
        "metainfo_algorithms": {
            name: {"configuration": "", "deterministic": False} for name in sorted(set(runs["algorithm"]))
        },
    }
    texts = {
        # A JSON value is also a YAML one.
        "description.txt": "".join(f"{key}: {json.dumps(value)}\n" for key, value in description.items()),
        "algorithm_runs.arff": _arff(
            "ALGORITHM_RUNS",
            [*KEYS, ("algorithm", "STRING"), (measure, "NUMERIC"), ("runstatus", RUN_STATUSES)],
            rows,
        ),
        "feature_values.arff": _arff(
            "FEATURE_VALUES",
            [*KEYS, *((name, "NUMERIC") for name in features)],
            ((one, 1, *(known.get(one, {}).get(name, math.nan) for name in features)) for one in instances),
        ),
        "feature_runstatus.arff": _arff(
            "FEATURE_RUNSTATUS", [*KEYS, ("given", FEATURE_STATUSES)], ((one, 1, "ok") for one in instances)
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
    return "?" if isinstance(value, float) and math.isnan(value) else str(value)
