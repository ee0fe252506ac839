"""What users stored with 0.1.0 opens whole, keeps its standing, and goes on where it stopped."""

import csv
import tomllib

import tomli_w

from released.stores import (
    FILES,
    FINISHED,
    ON_FUNCTIONS,
    assert_holds,
    assert_same_findings,
    has_recorded_packages,
    member,
    only,
)

STANDING = ("id", "name", "state", "phase", "done", "statuses", "exploratory")


def outcomes(runs):
    columns = ("phase", "algorithm", "variant", "instance", "seed", "status", "used")
    return [only(run, *columns) | {"objective": float(run["objective"])} for run in in_order(runs)]


def in_order(runs):
    return sorted(runs, key=lambda run: (run["phase"], run["algorithm"], run["instance"], run["seed"]))


def stored_runs(store, campaign):
    """Those that 0.1.0 had made when the store was saved."""
    runs = store.recorded["ends"][campaign["name"]]["runs"]
    return sorted(runs, key=lambda run: run["finished_at"])[: campaign["done"]]


def test_a_store_opens_whole(store):
    campaigns = store.recorded["status"]["campaigns"]
    assert_holds(store.campaigns(), [only(campaign, *STANDING) for campaign in campaigns])

    for campaign in campaigns:
        run = stored_runs(store, campaign)[-1]
        log = store.ask("logs", campaign["name"], "--run", run["run"]).stdout
        assert run["instance"] in log
        if campaign["name"] not in ON_FUNCTIONS:
            assert "solver.sh" in log
            assert run["objective"].removesuffix(".0") in log.split()

    for name in FINISHED:
        then = store.recorded["ends"][name]
        runs, report = store.report(name)
        assert_holds(runs, then["runs"], name)
        assert_same_findings(report, then["report"])
        assert report["mode"] == "confirmatory"

        store.ask("export", name, "--out", "runs.csv")
        with (store.folder / "runs.csv").open(newline="") as file:
            assert_holds(list(csv.DictReader(file)), then["runs"], name)

        store.ask("export", name, "--out", f"{name}.zip", "--outputs")
        assert member(store.folder / f"{name}.zip", "record.json")["plan_hash"] == store.plan_hashes[name]
        store.project.invoke("report", f"{name}.zip", "--out", "bundled", "--no-figures")
        assert_same_findings(store.project.report("bundled"), then["report"])


def test_unchanged_files_repeat_no_run_and_end_as_they_did(store):
    campaigns = store.recorded["status"]["campaigns"]
    same_packages = has_recorded_packages()
    missing = 0
    for campaign in campaigns:
        name = campaign["name"]
        then, before = store.recorded["ends"][name], stored_runs(store, campaign)
        runs, report = store.finish(FILES[name], f"out-{name}")
        if name in ON_FUNCTIONS and not same_packages:
            # Other packages make another plan: it takes no old run, and knows what was reported.
            assert {run["status"] for run in runs} == {"ok"}
            assert not {run["run"] for run in runs} & {run["run"] for run in before}
            assert report["mode"] == ("exploratory" if name in FINISHED else "confirmatory")
            continue
        by_id = {run["run"]: run for run in runs}
        assert_holds(by_id, {run["run"]: run for run in before}, name)
        assert_holds(outcomes(runs), outcomes(then["runs"]), name)
        assert_same_findings(report, then["report"])
        assert report["mode"] == "confirmatory"
        missing += len(then["runs"]) - len(before)

    if same_packages:
        assert len(store.project.calls()) == missing
        ended = [only(campaign, "id", "name") | {"state": "done"} for campaign in campaigns]
        assert_holds(store.campaigns(), ended)


def test_a_changed_plan_on_reported_instances_is_exploratory(store):
    """No two of the changed plans share an instance, so only 0.1.0's reports can count against each."""
    changes = [("raced", None), ("functions", "library"), ("functions", "bowl"), ("half-confirmed", None)]
    for name, problem in changes:
        file = store.folder / FILES[name]
        spec = tomllib.loads(file.read_text())
        spec["name"] = f"changed-{problem or name}"
        spec["analysis"]["alpha"] = 0.1
        if problem:
            spec["problems"] = only(spec["problems"], problem)
        changed = file.with_stem(spec["name"])
        changed.write_text(tomli_w.dumps(spec))
        store.enter(changed)

        (entered,) = [campaign for campaign in store.campaigns() if campaign["name"] == spec["name"]]
        if name in FINISHED:
            assert store.plan_hashes[name][:12] in " ".join(entered["exploratory"]), spec["name"]
        else:
            assert entered["exploratory"] == []
