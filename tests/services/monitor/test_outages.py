"""Servers that are stopped or frozen, as a waiting submitter and an open page see them."""

import threading
from contextlib import closing, suppress

import psutil
import pytest
import sqlalchemy as sa

import solverbench
from solverbench.cli.live import LiveProgress
from solverbench.errors import SolverbenchError
from solverbench.lifecycle import states
from solverbench.store import leaders, watchdog
from solverbench.store.database import Outage
from support.browser import page as page
from support.campaigns import Project, wait_for
from support.cluster import family, frozen
from support.cluster import make_lab as make_lab
from support.page import ServedPage, join, submit, with_services


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE", 0.5)


class Notes(LiveProgress):
    """What `submit --wait` follows a campaign with."""

    def __init__(self):
        super().__init__()
        self.heard = []

    def trouble(self, trouble):
        super().trouble(trouble)
        self.heard.append(trouble.cause)

    def recovered(self):
        super().recovered()
        self.heard.append("over")


def test_slow_work_is_not_taken_for_a_server_that_hangs(make_lab, monkeypatch):
    db = make_lab().db
    monkeypatch.setattr(watchdog, "PATIENCE", 2.0)
    with watchdog.watched(db):
        db.scalar(sa.select(sa.func.pg_sleep(2.3)))
    monkeypatch.setattr(watchdog, "PATIENCE", 0.1)
    with pytest.raises(Outage, match="has not answered"), watchdog.watched(db, longest=0):
        db.scalar(sa.select(sa.func.pg_sleep(60)))
    assert db.time()


def test_whoever_waits_hears_of_each_server_once(make_lab, servers, impatient, capsys):
    lab, notes = make_lab(), Notes()
    lab.start("coordinator")
    leaders.lead(lab.db, "referee", 1, 3600)
    wait_for(lambda: "coordinator" in leaders.current_leaders(lab.db))
    project = Project(lab.folder / "project")
    servers.redis.stop()  # while the coordinator has nothing to send
    try:
        wait_for(lambda: "The coordinator cannot use Redis" in lab.ask(project, "status").stdout)
        join(lab)
        submission = solverbench.submit(project.save(), cluster=lab.file)

        def wait():
            with suppress(SolverbenchError):
                submission.wait(progress=notes)

        waiting = threading.Thread(target=wait, daemon=True)
        waiting.start()
        wait_for(lambda: notes.heard)
    finally:
        servers.redis.start()
    wait_for(lambda: "over" in notes.heard)
    with frozen(*family(psutil.Process(servers.postgres.pid))):
        wait_for(lambda: "database" in notes.heard)
    wait_for(lambda: notes.heard[-1] == "over")
    states.cancel(lab.db, submission.id)
    waiting.join()
    assert notes.heard[0] == "redis" and notes.heard.count("redis") == 1
    printed = capsys.readouterr().err
    for words in ("cannot use Redis", "See that Redis runs", "That is over.", "Postgres cannot be used"):
        assert words in printed


def test_an_open_page_never_shows_old_figures_as_live(make_lab, servers, impatient, page):
    lab = with_services(make_lab())
    join(lab), submit(lab)

    def shows(cause):
        page.clock.fast_forward(2000)
        page.wait_for_selector(f"#banner [data-cause={cause}]" if cause else "#pulse.ok")
        assert page.inner_text("#pulse") == ("out of date" if cause else "live")
        assert page.locator("main.stale").count() == bool(cause) and "small" in page.inner_text("main")

    with closing(ServedPage(lab.cluster)) as served:
        page.clock.install()
        page.goto(served.url)
        with frozen(*family(psutil.Process(servers.postgres.pid))):
            shows("database")
            assert "has not answered" in page.inner_text("#banner")
            assert served.ask("/healthz") == (503, "The database is not answering.\n")
        shows(None)

        served.close()
        shows("page")
        served.start()
        shows(None)

        servers.postgres.stop()
        try:
            page.reload()
            assert "Postgres cannot be used" in page.inner_text("main")
        finally:
            servers.postgres.start()
        page.wait_for_selector("#campaign-1")

        held = []
        page.route(served.url, lambda route: held.append(route))  # a server that takes the request, and hangs
        with page.expect_request(served.url):
            page.clock.fast_forward(2000)
        page.clock.fast_forward(15_000)
        shows("page")
