"""Stored runs and reported plans are found by these hashes. Changing a literal here needs a migration."""

import dataclasses

import pytest

from solverbench.campaign import identity, plan
from solverbench.campaign.cells import make_setup
from solverbench.campaign.file import spec
from solverbench.campaign.file.load import load_campaign
from solverbench.campaign.planned_ablation import PlannedPath
from solverbench.campaign.planned_code import Code
from solverbench.campaign.planned_instance import Instance, PlannedTask
from solverbench_worker.records.job import Reading

CAMPAIGN = """
objective = "minimize"
seeds = [3, 7]
instances.test = "*.txt"
limits.time = 5
algorithms.a = { command = "./solver {instance} {seed} {params}", params = { depth = 2 } }
algorithms.b.command = "./solver {instance}"
"""


@pytest.fixture
def pinned(tmp_path):
    (tmp_path / "solver").write_bytes(b"\x7fELF stands for a program")
    (tmp_path / "solver").chmod(0o755)
    (tmp_path / "one.txt").write_text("1\n")
    (tmp_path / "two.txt").write_text("2\n")
    (tmp_path / "campaign.toml").write_text(CAMPAIGN)
    return load_campaign(tmp_path / "campaign.toml").plan


def test_a_plan_keeps_its_hash(pinned):
    assert pinned.hash == "9677b085c0ab3e67a40976bb01eb130d46358a4df8b9085724120187b1748c16"


def test_cells_keep_their_keys(pinned):
    keys = identity.CellKeys(pinned)
    for number, name in enumerate("ab"):
        keys.add(number, make_setup(pinned, pinned.variants(name)[0], name))
    assert keys.key(0, 0, 3).hex() == "3b2eb6d121b7f7c4479121dac39b8d14"
    assert keys.key(1, 1, 7).hex() == "863ed29e448d296b443a307207f5d8fc"
    assert keys.reading(0).hex() == "c15069b56b7a4a60"


def test_a_library_problem_keeps_its_lineage_and_names_none_of_our_modules(tmp_path):
    (tmp_path / "campaign.toml").write_text(
        'problems.p.library = "pymoo:zdt1"\nalgorithms.a.library = "pymoo:nsga2"\nlimits.evaluations = 100\n'
        'analysis.metric = "igd"'
    )
    loaded = load_campaign(tmp_path / "campaign.toml").plan
    assert loaded.instances[0].lineage == "b89d7ef49ba2ec8dbbee2aa18390e67a0e2acdc070fe3f04ea07b20273bbbb78"
    assert "solverbench_worker" not in loaded.model_dump_json()


@pytest.mark.parametrize(
    ("record", "hashed", "apart"),
    [
        (
            Code,
            identity.CODE,
            {
                "build",
                "interpreter",
                "environment",
                "container",
                "files",
                "suggested",
                "programs",
                "kept",
                "relative_program",
                "packages",
                "observe",
                "ignore",
                "known",
                "stored_hash",
            },
        ),
        (plan.Algorithm, set(identity.ALGORITHM) - {"gpus"}, {"code", "reader", "thread_study", "needs"}),
        (
            PlannedTask,
            identity.TASK,
            {"variables", "source", "equalities", "optimum_at", "correlations", "correlation_samples"},
        ),
        (
            Instance,
            identity.INSTANCE,
            {
                "name",
                "size",
                "path",
                "number",
                "extras",
                "problem",
                "tasks",
                "stored_order",
                "packed",
                "companions",
            },
        ),
        (
            plan.Plan,
            identity.PLAN,
            {"format", "stored_hash", "name", "version", "source", "git", "shared", "stop_early", "report"}
            | {"decompress", "folder", "git_ignored", "class_wait"}
            | {
                "instances",
                "limits",
                "algorithms",
                "validator",
                "race",
                "analysis",
                "factories",
                "populations",
                "ablation",
            },
        ),
        (spec.LimitsSection, identity.LIMITS, {"output"}),
        (spec.PopulationsSection, identity.POPULATIONS, set()),
        (spec.RaceSection, identity.RACE, set()),
        (spec.AnalysisSection, identity.ANALYSIS, {"control"}),
        (Reading, identity.READING, set()),
        (PlannedPath, identity.ABLATION, set()),
    ],
)
def test_each_field_is_listed_or_known_to_be_hashed_apart_or_not_at_all(record, hashed, apart):
    is_model = hasattr(record, "model_fields")
    names = record.model_fields if is_model else [field.name for field in dataclasses.fields(record)]
    assert set(names) == set(hashed) | apart
