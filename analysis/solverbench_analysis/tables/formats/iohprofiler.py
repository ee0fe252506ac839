"""Folders written by IOHprofiler: a .json (or, from older versions, .info) index and .dat logs."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables.formats import bbob
from solverbench_analysis.tables.rows import open_text
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list


@dataclass(frozen=True)
class LoggedRun:
    index: Path
    algorithm: str
    info: str
    function: str
    dimension: int
    iid: int  # IOHprofiler's "instance": a shifted or rotated copy of the function
    maximize: bool
    evaluations: int
    best: float
    log: Path
    position: int  # among the log's runs


def read_folder(folder: Path) -> RawTable:
    indexes = sorted(path for path in folder.rglob("IOHprofiler*") if path.suffix in (".json", ".info"))
    runs = [run for index in indexes for run in _read_index(index)]
    if not runs:
        raise InputError(f"{folder}: holds no IOHprofiler runs; name a table")
    if len({run.maximize for run in runs}) > 1:
        raise InputError(f"{folder}: some functions are maximised and some minimised; give them separately")
    cells = pd.DataFrame(
        {
            "algorithm": _algorithm_names(runs, folder),
            "instance": [f"{run.function}_d{run.dimension}" for run in runs],
            "function": [run.function for run in runs],
            "dimension": [run.dimension for run in runs],
            "iid": [run.iid for run in runs],
            "objective": [run.best for run in runs],
            "evaluations": [run.evaluations for run in runs],
            "run": range(len(runs)),
        },
        index=[f"{run.position + 1} of {run.log.relative_to(folder)}" for run in runs],
    )
    cells.insert(2, "seed", cells.groupby(["algorithm", "instance"]).cumcount() + 1)
    read_log = lru_cache(maxsize=8)(_read_log)

    def trajectories(ids: Sequence[int]) -> pd.DataFrame:
        steps = [np.empty((0, 3))]
        for number in ids:
            run = runs[number]
            logged = read_log(run.log)
            if run.position >= len(logged):
                raise InputError(f"{run.log}: holds {len(logged)} runs, fewer than {run.index.name} lists")
            steps.append(np.insert(_improvements(logged[run.position], run), 0, number, axis=1))
        ran, evaluations, objective = np.concatenate(steps).T
        return pd.DataFrame(
            {"run": ran.astype(int), "time": np.nan, "evaluations": evaluations, "objective": objective}
        )

    features = _bbob_features(runs)
    notes = ["A function in one dimension is an instance; runs on its shifted copies are its seeds."]
    if features:
        notes.append(
            "On BBOB's functions, the logged values are distances from the optimum. They leave out the penalty"
            " that some functions add outside [-5, 5], so a search that goes there can look better than in COCO."
        )
    return RawTable(
        str(folder),
        cells,
        "IOHprofiler data",
        notes=tuple(notes),
        row_noun="run",
        default_metric="objective",
        evaluations=max(run.evaluations for run in runs),
        directions={"objective": "maximize" if runs[0].maximize else "minimize"},
        trajectories=trajectories,
        optima=dict.fromkeys(features, 0.0),
        features=features,
    )


def _bbob_features(runs: Sequence[LoggedRun]) -> dict[int, dict[str, float | str]]:
    """By run. The logger writes values before an instance shifts them, so none can be much below 0."""
    known = {number: run for number, run in enumerate(runs) if run.function in bbob.FEATURES}
    if any(run.maximize or run.best < -1e-8 for run in known.values()):
        return {}
    return {
        number: {**bbob.FEATURES[run.function], "dimension": run.dimension} for number, run in known.items()
    }


def _algorithm_names(runs: Sequence[LoggedRun], folder: Path) -> list[str]:
    """The logged name, with the info where that tells two apart, or the folder's if none was given."""
    infos = defaultdict(set)
    for run in runs:
        infos[run.algorithm].add(run.info)

    def name(run: LoggedRun) -> str:
        if run.algorithm == "algorithm_name" and run.index.parent != folder:
            return run.index.parent.relative_to(folder).as_posix()
        return f"{run.algorithm} ({run.info})" if len(infos[run.algorithm]) > 1 else run.algorithm

    return [name(run) for run in runs]


def _read_index(path: Path) -> list[LoggedRun]:
    with open_text(path) as stream:
        text = stream.read()
    try:
        return list(_json_runs(text, path) if path.suffix == ".json" else _info_runs(text, path))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: is not a whole IOHprofiler index: {cause}") from None


def _json_runs(text: str, path: Path) -> Iterator[LoggedRun]:
    # The logger prints infinities as C++ does.
    index = json.loads(re.sub(r"(?<=[:,\[])( ?-?)inf\b", r"\1Infinity", text))
    for scenario in index["scenarios"]:
        for position, run in enumerate(scenario["runs"]):
            yield LoggedRun(
                path,
                str(index["algorithm"]["name"]),
                str(index["algorithm"].get("info", "")),
                f"f{index['function_id']}_{index['function_name']}",
                int(scenario["dimension"]),
                int(run["instance"]),
                bool(index["maximization"]),
                int(run["evals"]),
                float(run["best"]["y"]),
                path.parent / scenario["path"].replace("\\", "/"),
                position,
            )


def _info_runs(text: str, path: Path) -> Iterator[LoggedRun]:
    """A line of settings, a comment, then the log's name and `iid:evaluations|best` for each run."""
    settings: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for line in text.splitlines():
        if "funcId" in line:
            pairs = re.findall(r"""(\w+)\s*=\s*("[^"]*"|'[^']*'|[^,]*)""", line)
            settings = {key: value.strip("\"' ") for key, value in pairs}
        elif line.strip() and not line.startswith("%"):
            log, *entries = (part.strip() for part in line.replace("\\", "/").split(","))
            for entry in filter(None, entries):
                iid, evaluations, best = re.split("[:|]", entry)
                yield LoggedRun(
                    path,
                    settings["algId"],
                    settings.get("algInfo", ""),
                    f"f{settings['funcId']}_{settings.get('funcName', '')}".rstrip("_"),
                    int(settings["DIM"]),
                    int(iid),
                    settings["maximization"].upper().startswith("T"),
                    int(evaluations),
                    float(best),
                    path.parent / log,
                    seen[log],
                )
                seen[log] += 1


def _read_log(path: Path) -> list[np.ndarray]:
    """For each run, rows of evaluations and value. Each run starts with a header."""
    runs: list[list[tuple[float, float]]] = []
    with open_text(path) as stream:
        for number, line in enumerate(stream, 1):
            words = line.split()
            if words and not words[0][0].isdigit():
                runs.append([])
            elif words:
                try:
                    runs[-1].append((float(words[0]), float(words[1])))
                except (ValueError, IndexError):
                    raise InputError(
                        f"{path}: line {number}: expected evaluations and a value, not {comma_list(words, 3)}"
                    ) from None
    return [np.array(run).reshape(-1, 2) for run in runs]


def _improvements(logged: np.ndarray, run: LoggedRun) -> np.ndarray:
    """The log also holds the last evaluation, and with some triggers all of them, better or not."""
    costs = -logged[:, 1] if run.maximize else logged[:, 1]
    return logged[costs < np.fmin.accumulate(np.append(np.inf, costs))[:-1]]
