"""Which changes of a campaign's state and phase are allowed, on SQLite and on Postgres."""

import ast
from pathlib import Path

import pytest

import solverbench
from solverbench.campaign.file.load import load_campaign
from solverbench.lifecycle import states, submission
from solverbench.store import campaigns, counts, queue
from solverbench.store.leases import Leases
from solverbench.store.records import CampaignState, Phase
from support.campaigns import Project

CLASS = "some-class"
CHANGES = {
    "paused": states.pause,
    "cancelled": states.cancel,
    "superseded": states.supersede,
    "failed": lambda db, number: states.fail(db, number, "why"),
    "done": lambda db, number: states.finish(db, campaigns.get(db, number), "verdict", 1.0),
}
ALLOWED = {
    "active": {"paused", "cancelled", "superseded", "failed", "done"},
    "paused": {"paused", "cancelled", "superseded", "failed"},
    "cancelled": {"cancelled"},
    "superseded": {"cancelled"},
    "failed": {"cancelled"},
    "done": set(),
}


@pytest.fixture
def campaign_id(db, tmp_path):
    campaign = load_campaign(Project(tmp_path / "project", test=3).save())
    return submission.submit(db, campaign, CLASS, ship_instances=False)


def test_every_change_from_every_state(db, campaign_id):
    for before in CampaignState:
        for after, change in CHANGES.items():
            states.reopen(db, campaign_id, [])
            assert before == "active" or CHANGES[before](db, campaign_id)
            allowed = after in ALLOWED[before]
            assert change(db, campaign_id) == allowed, f"from {before} to {after}"
            assert campaigns.get(db, campaign_id).state is CampaignState(after if allowed else before)


@pytest.mark.parametrize(("state", "running"), [("paused", 1), ("superseded", 1), ("cancelled", 0)])
def test_halting_recalls_queued_cells_and_only_cancelling_ends_running_ones(db, campaign_id, state, running):
    first, _ = queue.take(db, campaign_id, CLASS, 2)
    Leases(db, 1, CLASS, 60, 2).claim(first, 1)
    CHANGES[state](db, campaign_id)
    cells = counts.tally(db, campaign_id).states
    assert (cells["queued"], cells["running"], cells["pending"]) == (0, running, 6 - running)


def test_a_verdict_reached_before_the_campaign_was_steered_is_refused(db, campaign_id):
    stale = campaigns.get(db, campaign_id)
    while campaigns.get(db, campaign_id).touched_at == stale.touched_at:
        states.reopen(db, campaign_id, [])
    assert not states.finish(db, stale, "verdict", 1.0)
    assert campaigns.get(db, campaign_id).verdict is None


def test_reopening_discards_the_verdict_and_the_report_but_not_the_plan(db, campaign_id):
    CHANGES["done"](db, campaign_id)
    campaigns.save_document(db, campaign_id, "report.html", "page")
    states.reopen(db, campaign_id, ["a reason"])
    campaign = campaigns.get(db, campaign_id)
    assert (campaign.verdict, campaign.finished_at, campaign.changes) == (None, None, ["a reason"])
    assert not counts.has_report(db, campaign_id) and campaigns.document(db, campaign_id, "plan")


def test_the_test_phase_starts_once(db, campaign_id):
    states.start_tuning(db, campaign_id, cells_to_come=9)
    assert states.start_testing(db, campaign_id) and not states.start_testing(db, campaign_id)
    campaign = campaigns.get(db, campaign_id)
    assert campaign.phase is Phase.TEST and campaign.cells_to_come == 0


def test_no_other_module_changes_a_state_or_a_phase():
    package = Path(solverbench.__file__).parent
    callers = set()
    for path in package.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_setter = isinstance(node, ast.Attribute) and node.attr in ("set_state", "set_phase")
            if is_setter and ast.unparse(node.value) == "campaigns":
                callers.add(path.relative_to(package).as_posix())
    assert callers == {"lifecycle/states.py"}
