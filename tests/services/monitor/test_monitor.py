"""`status`, `workers` and the page, on one cluster whose campaigns were run in this process."""

import base64
import functools
import http.client
import json
import os
import pty
import re
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

import solverbench
from solverbench.api.local import MemoryQueue
from solverbench.campaign.file.load import load_campaign
from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.coordinator import Coordinator
from solverbench.dispatch.jobs import Jobs
from solverbench.dispatch.runner import Runner, SlotTerms
from solverbench.hosting import loops
from solverbench.lifecycle import submission
from solverbench.referee.referee import Referee
from solverbench.store import campaigns, files, leases, queue
from solverbench.store.leaders import lead
from solverbench.store.schema import workers as workers_table
from solverbench_worker.slot.slot import Slot
from support.browser import page as page
from support.campaigns import SOLVERBENCH, Project
from support.cluster import Lab, await_log, enrol

CLASS, TOKEN, MARKUP = "class-a", "a-long-random-token", "<b>[red]x"
DONE, HALF, RACING = 1, 2, 3
P_VALUE = re.compile(r"\bp [=<]|p_value|Wilcoxon")


def work(lab, project, until):
    """Submit a campaign, and run its cells one by one for as long as is wanted."""
    db, messages = lab.db, MemoryQueue()
    campaign_id = submission.submit(db, load_campaign(project.save()), CLASS, ship_instances=True)
    referee, coordinator = Referee(db), Coordinator(db, messages, 600, 600, 3)
    jobs = Jobs(
        FileCache(lab.folder / "cache", functools.partial(files.download, db)), in_place=False, cpus=(0,)
    )
    with Slot(tuple(os.sched_getaffinity(0))) as slot:
        runner = Runner(db, SlotTerms(1, CLASS, 600, 60, 3), slot, jobs)
        while not until(campaign_id) and not referee.advance(lab.campaign(campaign_id), 1):
            coordinator.deliver([lab.campaign(campaign_id)], {CLASS: 1})
            while messages.depth(CLASS) and not until(campaign_id):
                runner.run(messages.cells.get())
        runner.stop()
    return campaign_id


def project_of(folder, name, **sizes):
    project = Project(folder / name, **sizes)
    project.spec["name"] = name
    for path in project.folder.glob("t*/*.txt"):
        path.write_text(path.read_text() + name)
    return project


@pytest.fixture(scope="module")
def lab(servers, tmp_path_factory):
    with closing(Lab(servers, tmp_path_factory.mktemp("lab"), web_token=TOKEN)) as lab:
        lab.web = lab.start("web", "--port", 0)
        for name, speed in (("node1", 10), ("node2", 10), (MARKUP, 5)):
            enrol(lab.db, CLASS, name=name, speed=speed)
        silent = enrol(lab.db, CLASS, name="unplugged")
        for name in ("coordinator", "referee"):
            lead(lab.db, name, 1, 3600)
        heard = (
            workers_table.c.seen_at
            + (workers_table.c.id != silent).cast(workers_table.c.id.type) * 7200
            - 600
        )
        lab.db.write(workers_table.update().values(seen_at=heard))

        lab.project = done = project_of(lab.folder, "done", test=7)
        script = (done.folder / "solver.sh").read_text()
        crash = f"[ $value$3 = 2007 ] && {{ printf '{MARKUP}\\033[2J' >&2; exit 3; }}\necho $(("
        done.write("solver.sh", script.replace("echo $((", crash))
        done.spec["algorithms"][MARKUP] = done.spec["algorithms"].pop("b")
        loops._conclude(lab.db, work(lab, done, lambda _: False))
        loops._draw_page(lab.db, DONE)

        work(lab, project_of(lab.folder, "half", test=20), lambda one: lab.count(one, "done") == 30)
        (cell, *_) = [one.id for one in queue.under_way(lab.db)] or queue.take(lab.db, HALF, CLASS, 1)
        leases.Leases(lab.db, 2, CLASS, 3600, 3).claim(cell, 1)

        racing = project_of(lab.folder, "racing", tuning=30)
        racing.spec["algorithms"]["a"] = racing.algorithm("{k}", grid={"k": [0, "00", 5]})
        racing.spec["race"] = {"budget": 90}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("solverbench.referee.races.SAVE_EVERY", 0)
            work(
                lab,
                racing,
                lambda one: any(race.eliminations for race in campaigns.races_of(lab.db, one).values()),
            )

        await_log(lab.web, "listens at")
        lab.port = int(re.search(r"listens at \S+:(\d+)", lab.web.log.read_text())[1])
        yield lab
        lab.stop()


def get(lab, path, method="GET", connection=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", lab.port)) as client:
        client.sock = connection
        client.request(method, path, headers={key.replace("_", "-"): value for key, value in headers.items()})
        answer = client.getresponse()
        return answer.status, answer.read().decode()


def test_status_gives_each_campaigns_progress(lab):
    found = json.loads(lab.ask(lab.project, "status", "--json").stdout)
    done, half, racing = found["campaigns"]
    assert (done["state"], done["statuses"], done["seconds_left"]) == ("done", {"ok": 13, "crash": 1}, None)
    assert [(one["algorithm"], one["instance"]) for one in done["failures"]] == [(MARKUP, "i1")]
    assert (half["phase"], half["done"], half["running"], half["total"]) == ("test", 30, 1, 40)
    assert half["seconds_left"] == pytest.approx(10 / half["cells_per_second"])
    assert racing["phase"] == "tuning" and len(racing["races"]["a"]["survivors"]) == 2
    assert found["services"] == {"coordinator": True, "referee": True}

    text = lab.ask(lab.project, "status").stdout
    assert text.startswith("3 workers, 1 of 3 slots busy; 1 silent\n") and "unplugged is lost" in text
    assert re.search(r"half +testing +30/40", text)
    assert f"{MARKUP} on i1, seed 1: crash" in text and "a: 2 of 3 left" in text and "\033" not in text


def test_workers_shows_health_outliers_and_current_cells(lab):
    listed = json.loads(lab.ask(lab.project, "workers", "--json").stdout)["workers"]
    assert [(one["health"], one["outlier"]) for one in listed] == [
        ("ok", False), ("ok", False), ("ok", True), ("silent", False),
    ]  # fmt: skip
    text = lab.ask(lab.project, "workers").stdout
    assert (
        re.search(r"node2 \(2\)\n  half: [ab] on i\d+, seed 1", text)
        and "silent for 10" in text
        and MARKUP in text
    )


def test_status_imports_nothing_heavy(lab):
    command = [sys.executable, "-X", "importtime", *SOLVERBENCH[1:], "status", "--cluster", lab.file]
    imported = set(
        re.findall(r"\| +(\w+)$", subprocess.run(command, capture_output=True, text=True).stderr, re.M)
    )
    assert "rich" in imported and not imported & {"pandas", "numpy", "pydantic", "celery", "alembic", "redis"}


def test_watch_redraws_a_terminal_until_it_is_ended(lab):
    ours, theirs = pty.openpty()
    command = [*SOLVERBENCH, "status", "half", "--watch", "--cluster", lab.file]
    with subprocess.Popen(command, stdout=theirs, env=os.environ | {"TERM": "xterm"}) as watcher:
        drawn = b""
        while drawn.count(b"30/40") < 2:
            drawn += os.read(ours, 4096)
        watcher.terminate()
    os.close(ours), os.close(theirs)
    assert watcher.returncode == 0 and b"\x1b[2K" in drawn


def test_no_p_value_is_shown_before_the_grid_is_complete(lab):
    def views(campaign_id):
        asked = [lab.ask(lab.project, "status", campaign_id, *words).stdout for words in ([], ["--json"])]
        return asked + [get(lab, f"/campaigns/{campaign_id}{path}")[1] for path in ("", "/report")]

    assert all(map(P_VALUE.search, views(DONE))) and not any(map(P_VALUE.search, views(HALF)))


def test_the_page_gives_no_look_at_an_unfinished_grid(lab):
    run = next(one.run_id for one in lab.cells(HALF) if one.status == "ok")
    objectives = re.compile(r'"objective">\d')
    assert objectives.search(get(lab, f"/campaigns/{DONE}/runs")[1])
    assert objectives.search(get(lab, f"/campaigns/{RACING}/runs")[1])
    assert not objectives.search(get(lab, f"/campaigns/{HALF}/runs")[1])
    status, text = get(lab, f"/campaigns/{HALF}/runs/{run}")
    assert status == 200 and "solver.sh" in text and "Objective" not in text and "<h2>Output" not in text
    for name in ("files", "report", "bundle.zip", "runs.csv", "report.json", "tables/summary.tex"):
        assert get(lab, f"/campaigns/{HALF}/{name}")[0] == 404
    assert lab.campaign(HALF).changes == []


def test_metrics_parse(lab):
    families = text_string_to_metric_families(get(lab, "/metrics")[1])
    values = {(one.name, *sorted(one.labels.values())): one.value for f in families for one in f.samples}
    assert values["solverbench_cells", "2", "done", "half"] == 30
    assert values["solverbench_runs", "1", "crash", "done"] == 1
    assert values["solverbench_worker_slots", "3", MARKUP, CLASS] == 1
    assert values["solverbench_workers", "silent"] == values["solverbench_service_up", "referee"] == 1
    assert values["solverbench_troubles", "", "fault", "lost_worker"] == 1


def test_the_page_is_for_its_own_user_or_the_token(lab):
    basic = "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    assert get(lab, "/", Host=f"localhost:{lab.port}")[0] == 200
    assert get(lab, "/", Host="rebound.example")[0] == get(lab, "/", Host="localhost.example")[0] == 403
    for offered, status in (
        ("", 401),
        ("Bearer wrong", 401),
        ("Basic é", 401),
        (basic, 200),
        (f"Bearer {TOKEN}", 200),
    ):
        assert get(lab, "/", Via="a proxy", Authorization=offered)[0] == status
    assert get(lab, "/healthz", Via="a proxy") == (200, "ok\n")
    assert get(lab, "/campaigns/1", method="POST")[0] == 405
    if os.geteuid() == 0:  # only root can play another user
        os.seteuid(65534)
        try:
            strangers = socket.create_connection(("127.0.0.1", lab.port))
        finally:
            os.seteuid(0)
        assert get(lab, "/", connection=strangers)[0] == 401


@pytest.mark.parametrize(
    "path",
    ["/x", "/campaigns/9", f"/campaigns/{10**30}", f"/campaigns/1/runs/{10**30}", "/campaigns/2/runs/1"]
    + ["/campaigns/1/runs?algorithm=%00", "/campaigns/1/runs?status=%00", "/static/../pages.py"],
)
def test_what_is_not_there_is_not_found(lab, path):
    assert get(lab, path)[0] == 404


@pytest.mark.parametrize(
    ("words", "message"),
    [(["--listen", "0.0.0.0"], "unencrypted"), (["--key", __file__], "give both")],
)
def test_the_page_does_not_listen_on_a_network_without_tls(lab, words, message):
    assert message in lab.ask(lab.project, "web", *words, status=2).stderr


def test_the_page_in_a_browser(lab, page):
    origin = f"http://127.0.0.1:{lab.port}/"
    page.goto(origin)
    assert "30/40 cells" in page.inner_text("#campaign-2") and MARKUP in page.inner_text("#workers")
    try:
        lab.ask(lab.project, "pause", "racing")
        page.wait_for_selector("#campaign-3 .badge.paused")  # with no reload
    finally:
        lab.ask(lab.project, "resume", "racing")
    page.click("#campaign-3 h3 a")
    page.wait_for_selector(".lane")
    assert page.locator(".lane").count() == 3 and page.inner_text(".lane.dropped .name") == "a[k=5]"

    page.goto(origin)
    page.click("text=1 crash")
    page.click("tbody a")
    page.wait_for_selector("pre")
    assert page.inner_text("h1") == f"{MARKUP} on i1" and page.locator("pre").nth(1).inner_text().startswith(
        MARKUP
    )

    page.set_viewport_size({"width": 380, "height": 700})
    page.goto(origin)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.click("text=Files")
    page.wait_for_selector(".figures img")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    with page.expect_download() as download:
        page.click("a:text('Bundle')")
    assert download.value.suggested_filename == "done-bundle.zip"
    assert (
        solverbench.report(download.value.path(), out=None).analysis.verdict.text
        == lab.campaign(DONE).verdict
    )
    assert get(lab, f"/campaigns/{DONE}/runs.csv")[1].count("\n") == 1 + 14
    assert get(lab, f"/campaigns/{DONE}/runs.csv", Sec_Fetch_Site="cross-site")[0] == 403

    page.click("a:text-is('Report')")
    assert f"a is better than {MARKUP}" in page.inner_text("#verdict")
    page.wait_for_selector("#scatter circle")  # its script runs in the sandbox
    for name, start in (("tables/summary.tex", b"% Needs"), ("figures/scatter.pdf", b"%PDF")):
        with page.expect_download() as download:
            page.click(f"a[href='{name}']:visible")
        assert download.value.suggested_filename == name.partition("/")[2]
        assert download.value.path().read_bytes().startswith(start)
    assert page.evaluate("origin") == "null"  # so the key that steers is out of its reach
    assert (
        page.evaluate("() => { try { localStorage } catch (error) { return error.name } }") == "SecurityError"
    )
    assert not page.faults and all(url.startswith((origin, "data:")) for url in page.requested)
