"""The scaler's decisions, look by look, on a real Slurm. Jobs that begin tomorrow stay pending."""

import stat

import pytest

from solverbench.errors import InputError
from solverbench.hosting.scaling import endings
from solverbench.hosting.scaling.job_script import JobTerms
from solverbench.hosting.scaling.scaler import Scaler
from solverbench.hosting.scaling.slurm import Slurm
from solverbench.store import leaders, queue, room, scalers, workers
from solverbench.store.leases import Leases
from support.campaigns import Project, wait_for
from support.cluster import enrol

LATER = "--begin=now+1day"


@pytest.fixture
def lab(make_lab, slurm, tmp_path):
    lab = make_lab()
    leaders.lead(lab.db, "coordinator", 1, 3600)
    lab.project = Project(tmp_path / "project", test=3)  # six cells
    return lab


def scaler_of(lab, *options, most=4, idle=600, **terms):
    terms = JobTerms(lab.file, lab.folder / "jobs", idle, sbatch_options=options, **terms)
    return Scaler(lab.db, lab.cluster, "ada", Slurm(scalers.register(lab.db, "ada")), terms, most)


def looks(scaler, count=3):
    """Returns what it then says."""
    for _ in range(count):
        scaler.look()
    return scalers.every(scaler.db)[0]


def test_it_submits_what_the_cells_fill_and_takes_back_only_its_own(lab, slurm):
    others = [slurm.submit("true", LATER, f"--job-name={name}") for name in ("solverbench", "solverbench-0")]
    scaler = scaler_of(lab, LATER, cores=2)
    assert looks(scaler).pending == 0
    lab.submit(lab.project)
    said = looks(scaler)
    assert (said.pending, said.running, said.trouble) == (3, 0, None) and len(slurm.jobs()) == 5
    lab.ask(lab.project, "pause", "small")
    assert looks(scaler, 1).pending == 0
    assert [job.id for job in slurm.jobs()] == others


def test_started_again_it_finds_its_jobs_and_keeps_to_its_new_terms(lab, slurm, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "urgent")  # which would hide them
    lab.submit(lab.project)
    assert looks(scaler_of(lab, LATER)).pending == 4
    monkeypatch.delenv("SQUEUE_PARTITION")
    first = slurm.jobs()
    looks(scaler_of(lab, LATER))
    assert slurm.jobs() == first and len(first) == 4
    looks(scaler_of(lab, LATER, most=2))
    assert slurm.jobs() == first[:2]
    looks(scaler_of(lab, LATER, "--time=30", most=2))
    assert len(slurm.jobs()) == 2 and not set(slurm.jobs()) & set(first)


def test_a_refused_job_is_not_tried_again_at_once_and_the_reason_is_stored(lab, slurm):
    lab.submit(lab.project)
    scaler = scaler_of(lab, "--partition=gone")
    said = looks(scaler)
    assert "a job was refused" in said.trouble and "invalid partition" in said.trouble.lower()
    assert said.retry_at is not None and not slurm.jobs()


def test_jobs_that_die_at_once_are_followed_by_one_at_a_time_and_show_no_secret(lab, slurm, monkeypatch):
    monkeypatch.setattr(endings, "FIRST_WAIT", 600)
    lab.submit(lab.project)
    setup = [
        "export KEY=a-licence-key",
        f"grep database_url {lab.file}",
        "module_which_is_missing load gurobi",
    ]
    scaler = scaler_of(lab, most=2, setup=setup)
    looks(scaler, 1)
    wait_for(lambda: not slurm.jobs())
    said = looks(scaler)
    assert not slurm.jobs()
    assert "ended as FAILED before its worker joined: set-up line 3 ended with status 127" in said.trouble
    assert "module_which_is_missing: command not found" in said.trouble
    assert "***" in said.trouble and lab.cluster.redact(said.trouble) == said.trouble
    [script] = (lab.folder / "jobs").glob("*.sh")
    assert lab.cluster.redact(script.read_text()) == script.read_text()
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (script, script.parent)} == {0}

    monkeypatch.setattr(endings.Backoff, "seconds_left", 0.0)
    said = looks(scaler, 1)
    assert said.pending == 1 and said.trouble


def test_a_cell_that_fits_no_job_is_named_before_any_job_has_started(lab, slurm):
    lab.project.spec["limits"] = {"time": "8m"}
    campaign = lab.submit(lab.project)
    assert looks(scaler_of(lab, LATER, "--time=10")).unserved == {}
    # A warning at 2 min may come at 3 min.
    scaler = scaler_of(lab, LATER, "--time=10", "--signal", "B:TERM@120", idle=0.001)
    said = looks(scaler, 5)
    assert "may take 8.1 min, and a job leaves 6.8 min for cells" in said.unserved[campaign]
    assert said.pending == 0 and not slurm.jobs()


def test_the_cells_of_a_worker_that_had_no_time_to_leave_come_back_at_once(lab, slurm):
    scaler, jobs = scaler_of(lab, LATER), {}
    workers_and_scripts = [(enrol(lab.db, "any"), script) for script in ("sleep 600", "exit 1")]
    campaign = lab.submit(lab.project)
    for cell, (worker, script) in zip(
        queue.take(lab.db, campaign, "any", 2), workers_and_scripts, strict=True
    ):
        jobs[cell] = slurm.submit(script, f"--job-name={scaler.slurm.job_name}")
        room.allocate(lab.db, worker, scaler.slurm.job_name, str(jobs[cell]), None, None)
        assert Leases(lab.db, worker, "any", 3600, 3).claim(cell, cell)
    cancelled, failed = jobs
    wait_for(lambda: slurm.state(jobs[failed]) == "FAILED")
    slurm.clear()
    looks(scaler, 1)
    after = {cell.id: (cell.state, cell.faults) for cell in lab.cells(campaign)}
    assert (after[cancelled], after[failed]) == (("pending", 0), ("pending", 1))
    assert not workers.present(lab.db)


def test_it_submits_nothing_while_it_cannot_see_its_jobs(lab, slurm, monkeypatch):
    lab.submit(lab.project)
    scaler = scaler_of(lab, LATER)
    with monkeypatch.context() as broken:
        (lab.folder / "empty.conf").write_text("")
        broken.setenv("SLURM_CONF", str(lab.folder / "empty.conf"))
        assert "squeue" in looks(scaler).trouble
    assert not slurm.jobs()
    said = looks(scaler)
    assert (said.pending, said.trouble) == (4, None)


@pytest.mark.parametrize("option", ["--array=1-9", "-Jmine", "--output", "--wrap=true"])
def test_options_that_would_lose_track_of_jobs_are_refused(tmp_path, option):
    with pytest.raises(InputError, match="cannot be given"):
        JobTerms(tmp_path, tmp_path, 60, sbatch_options=["--account=lab", option])


def test_the_wait_doubles_up_to_its_most(monkeypatch):
    backoff, waits = endings.Backoff(), []
    for moment in range(0, 9000, 1000):
        monkeypatch.setattr(endings.time, "monotonic", lambda moment=moment: moment)
        backoff.fail("one")
        backoff.fail("another, submitted with it")
        waits.append(backoff.seconds_left)
    assert waits == [10, 20, 40, 80, 160, 320, 600, 600, 600]
