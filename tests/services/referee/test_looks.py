from pathlib import Path

import sqlalchemy as sa

import solverbench
from solverbench.campaign.file.load import load_campaign
from solverbench.store.database import Database
from solverbench_analysis.analysis import looks
from support.campaigns import SOLVER, Project


def sequential(folder, offset):
    """Runs past the first look wait for a gate, so that the stop does not race with them."""
    project = Project(folder, test=100, seeds=2)
    project.spec["algorithms"]["b"] = project.algorithm(offset)
    project.spec["analysis"]["sequential"] = True
    plan = load_campaign(project.save()).plan
    first = "|".join(Path(plan.instances[index].path).read_text().strip() for index in plan.look_order()[:15])
    wait = f"case $value in {first}) ;; *) until [ -e {folder}/gate ]; do sleep 0.05; done ;; esac"
    project.write("solver.sh", SOLVER.replace("echo $((", f"{wait}\necho $(("), executable=True)
    project.spec["ignore"] = [f"{folder}/gate"]
    return project


def test_a_clear_lead_ends_the_grid_alike_on_any_number_of_slots(tmp_path):
    reports = []
    for slots in (1, 4):
        project = sequential(tmp_path / str(slots), 7)
        project.run("--slots", slots, "--oversubscribe")
        reports.append(project.report())
        assert 60 == len(project.runs()) <= len(project.calls()) <= 60 + slots
    assert reports[0]["verdict"] == reports[1]["verdict"] and reports[0]["verdict"]["supported"]
    assert reports[0]["stop"]["instances"] == 15 and reports[0]["provisional"] is None
    assert reports[0]["mode"] == "confirmatory"

    made = len(project.calls())
    project.run("--slots", 4, "--oversubscribe")
    assert len(project.calls()) == made and project.report()["verdict"] == reports[0]["verdict"]

    project.invoke("export", "--out", "bundle.zip")
    bundled = solverbench.report(project.folder / "bundle.zip", out=None)
    assert bundled.analysis.verdict.text == reports[0]["verdict"]["text"]


def test_a_retry_that_undoes_the_stop_brings_the_rest_back(tmp_path):
    project = sequential(tmp_path, 7)
    project.run("--slots", 4, "--oversubscribe")
    with Database.embedded(tmp_path / ".solverbench" / "store.sqlite") as db:
        assert db.scalar(sa.text("SELECT count(*) FROM cells WHERE state = 'cancelled'"))
        db.write(sa.text("UPDATE cells SET status = 'lost', run_id = NULL WHERE position < 2"))
        db.write(sa.text("UPDATE runs SET objective = 1"))  # the other runs now show no difference
    project.write("gate", "")
    project.invoke("retry")
    project.run("--slots", 4, "--oversubscribe")
    assert project.report()["stop"]["instances"] > 15 and project.report()["provisional"] is None


def test_a_reproduction_that_ends_at_an_earlier_look_misses_no_run(tmp_path, monkeypatch):
    project = Project(tmp_path, test=100, seeds=1)
    project.spec["algorithms"]["b"] = project.algorithm(7)
    project.spec["analysis"]["sequential"] = True
    with monkeypatch.context() as noisier:
        noisier.setattr(looks, "settles", lambda standings, pairs, look, *_: look.instances > 15)
        project.run()
        project.invoke("export", "--out", "bundle.zip")
    again = solverbench.reproduce(
        tmp_path / "bundle.zip", sample=None, files=tmp_path, slots=1, oversubscribe=True
    )
    assert (again.runs, again.same, again.of, again.verdict_differs) == (30, 30, 40, False)
