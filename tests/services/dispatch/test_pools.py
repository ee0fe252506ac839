"""A pool on real workers, as the solvers themselves witness it."""

import psutil

from solverbench.store import seats
from support.campaigns import wait_for
from support.cluster import family, frozen
from support.seats import NEEDY, PLAIN, SeatedProject


def test_a_pool_is_neither_overdrawn_nor_leaked_when_its_holders_freeze_die_and_leave(make_lab, tmp_path):
    lab = make_lab(lease=1.5, queue_grace=1, max_attempts=9)
    project = SeatedProject(tmp_path, {"gurobi": 1, "gpu": 1}, seats=1, test=3)
    project.hold.touch()
    lab.start("coordinator", "--pool", "gurobi=1")
    workers = [lab.worker("--has", "gpu=1", slots=2) for _ in range(3)]
    lab.await_workers(3)
    campaign_id = lab.submit(project)

    def holder(after=None):
        """The solver that has the seat, and its worker."""
        wait_for(lambda: project.starts(NEEDY) and project.starts(NEEDY)[-1][0] != (after and after.pid))
        solver = psutil.Process(project.starts(NEEDY)[-1][0])
        return solver, next(one for one in workers if one.pid in [up.pid for up in solver.parents()])

    solver, worker = holder()
    wait_for(lambda: lab.count(campaign_id, "done") == 3)
    assert "gurobi" in lab.ask(project, "status").output
    with frozen(*family(worker)):
        wait_for(lambda: not solver.is_running())
    solver, worker = holder(after=solver)
    worker.kill()
    solver, worker = holder(after=solver)
    worker.terminate()
    worker.wait()
    holder(after=solver)
    project.hold.unlink()
    wait_for(lambda: lab.count(campaign_id, "done") == 6)
    assert {cell.status for cell in lab.cells(campaign_id)} == {"ok"} and not seats.held(lab.db)
    assert {seat for _, seat, _ in project.starts(NEEDY)} == {"1"}
    assert {gpus for *_, gpus in project.starts(NEEDY)} == {"[0]", "[1]", "[2]"}
    assert {gpus for *_, gpus in project.starts(PLAIN)} == {"[]"}
