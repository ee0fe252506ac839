"""What a bundle holds. All of it is data: reading one runs no code."""

import bisect
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from solverbench.campaign import digests
from solverbench.campaign.cells import Setup
from solverbench.campaign.instance_file import InstanceFile
from solverbench.campaign.plan import Plan
from solverbench.campaign.upgrade import read_plan
from solverbench.errors import InputError, argument
from solverbench.results.bundle import archive, frames
from solverbench.results.bundle.publishing import BundledFile, Publication, publication
from solverbench.results.reads import CampaignReads
from solverbench.store import cells, files, runs
from solverbench.store.database import Database, batches
from solverbench.store.records import Phase
from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.json_records import from_json, to_json
from solverbench_analysis.study.provenance import Provenance
from solverbench_analysis.study.study import Study, Style
from solverbench_analysis.study.task_record import TaskRecord

ROWS_A_PART = 50_000
RUNS_A_PART = 500
MAX_VALUES_BY_RUN = 8_000_000
PROTOCOL_OF_0_1_0 = {"common_scale": True}  # what it did without saying so

ByRun = Callable[[Sequence[int]], pd.DataFrame]
BY_RUN = ("trajectories", "fronts")  # the fields of a Study that load a table for some runs


@dataclass(frozen=True)
class Bundle:
    study: Study
    plan: Plan
    setups: dict[str, Setup]  # the test grid's entrants, by name
    verdict: str  # as it was exported
    reader: archive.Reader


def write_bundle(
    path: Path,
    db: Database,
    campaign_id: int,
    plan: Plan,
    analysis: Analysis,
    inputs: bool,
    outputs: bool,
    include: Sequence[str] = (),
) -> list[BundledFile]:
    """Returns the programs' files that its runs need, each with whether it went in."""
    study = analysis.study
    assert study.record is not None
    run_ids = sorted({int(run) for run in study.runs["run"].dropna()})
    public = publication(plan, CampaignReads(db, campaign_id, plan), include)
    with archive.writing(path) as bundle:
        bundle.add("campaign.toml", [plan.source.encode()])
        bundle.add("plan.json", [public.plan.model_dump_json().encode()])
        bundle.add_json(
            "entrants.json", [asdict(one) for one in cells.setups_of(db, campaign_id, Phase.TEST).values()]
        )
        for name, value in (("protocol", study.protocol), ("record", study.record), ("style", study.style)):
            bundle.add_json(f"{name}.json", to_json(value))
        bundle.add_json("problems.json", to_json(study.problems))
        bundle.add_json("report.json", analysis.to_json())
        for start in range(0, max(1, len(study.runs)), ROWS_A_PART):
            bundle.add_json(f"runs/{start:012}.json", frames.encode(study.runs[start : start + ROWS_A_PART]))
        for name in BY_RUN:
            if load := getattr(study, name):
                for first, table in _parts(load, run_ids):
                    bundle.add_json(f"{name}/{first:012}.json", frames.encode(table))
        if inputs:
            for digest, chunks in _inputs(db, plan, public).items():
                bundle.add(f"inputs/{digest}", chunks)
                if bundle.members[f"inputs/{digest}"] != digest:
                    raise InputError(
                        argument("inputs"), f"the stored file {digest[:12]} is missing or damaged"
                    )
        for run_id in run_ids if outputs else ():
            if execution := runs.execution(db, run_id):
                streams = {
                    "stdout": execution.stdout.data,
                    "stderr": execution.stderr.data,
                    "solution": execution.solution,
                }
                for stream, data in streams.items():
                    if data:
                        bundle.add(f"outputs/{run_id}.{stream}", [data])
    return list(public.files.values()) if inputs else []


def _parts(load: ByRun, run_ids: list[int]) -> Iterator[tuple[int, pd.DataFrame]]:
    """Each part with the first run that it covers. One that would be too large to read is halved."""
    waiting = list(batches(run_ids, RUNS_A_PART))[::-1] or [[]]
    while waiting:
        table = load(ids := waiting.pop())
        if table.size > MAX_VALUES_BY_RUN and len(ids) > 1:
            waiting += [ids[len(ids) // 2 :], ids[: len(ids) // 2]]
        else:
            yield min(ids, default=0), table


def _inputs(db: Database, plan: Plan, public: Publication) -> dict[str, Iterable[bytes]]:
    listed = [(name, file) for code in public.plan.codes for name, file in code.files.items()]
    shipped = {
        file.sha256: files.download(db, file.sha256) for name, file in listed if public.files[name].included
    }
    return {
        **shipped,
        **{digest: files.download(db, digest) for digest in plan.archives},
        **{
            file.stored.sha256: _instance_file(db, file)
            for instance in plan.instances
            for file in instance.files
        },
    }


def _instance_file(db: Database, file: InstanceFile) -> Iterator[bytes]:
    if digests.of_installed(file.path, {}) == file.stored.sha256:
        yield from digests.chunks(file.path)
    elif files.is_stored(db, file.stored.sha256):
        yield from files.download(db, file.stored.sha256)
    else:
        raise InputError(argument("inputs"), f"{file.path} has changed or gone since the campaign ran")


def read_bundle(path: Path) -> Bundle:
    reader = archive.Reader(path)
    with reader.undamaged("its description"):
        parts = [
            frames.decode(reader.json(name)) for name in sorted(reader.members) if name.startswith("runs/")
        ]
        study = Study(
            runs=pd.concat(parts, ignore_index=True),
            protocol=TypeAdapter(Protocol).validate_python(PROTOCOL_OF_0_1_0 | reader.json("protocol.json")),
            record=from_json(Provenance, reader.json("record.json")),
            style=TypeAdapter(Style).validate_python(reader.json("style.json")),
            problems=from_json(dict[str, list[TaskRecord]], reader.json("problems.json")),
            **{name: load for name in BY_RUN if (load := _loader(reader, name))},  # type: ignore[arg-type]
        )
        setups = TypeAdapter(list[Setup]).validate_python(reader.json("entrants.json"))
        return Bundle(
            study=study,
            plan=read_plan(reader.json("plan.json"), reader.json("record.json")["plan_hash"]),
            setups={setup.name: setup for setup in setups},
            verdict=reader.json("report.json")["verdict"]["text"],
            reader=reader,
        )


def _loader(reader: archive.Reader, folder: str) -> ByRun | None:
    names = sorted(name for name in reader.members if name.startswith(f"{folder}/"))
    firsts = [int(Path(name).stem) for name in names]

    @functools.lru_cache(maxsize=4)
    def part(index: int) -> pd.DataFrame:
        with reader.undamaged(names[index]):
            return frames.decode(reader.json(names[index]))

    def load(run_ids: Sequence[int]) -> pd.DataFrame:
        indices = sorted({max(0, bisect.bisect_right(firsts, run) - 1) for run in run_ids} or {0})
        tables = (table[table["run"].isin(run_ids)] for table in map(part, indices))
        return pd.concat(tables, ignore_index=True)

    return load if names else None
