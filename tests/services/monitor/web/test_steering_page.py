"""Who can steer from the page, and what cannot."""

import functools
import http.server
import threading
from contextlib import closing

import pytest

from solverbench.monitor import sign_in
from solverbench.store import schema
from support.browser import page as page
from support.cluster import make_lab as make_lab
from support.page import JSON, ServedPage, join, lose_cell, submit, with_services

TOKEN, STEER, KEY = "a-long-random-token", "/campaigns/1/steer", "X-Solverbench-Key"
NAME = "<b>x"


@pytest.fixture
def lab(make_lab):
    lab = with_services(make_lab(web_token=TOKEN))
    join(lab), submit(lab, NAME)
    with closing(ServedPage(lab.cluster)) as lab.page:
        yield lab


def new_code(lab):
    return lab.ask(lab.project, "sign-in").stdout.strip()


def signed_in(lab):
    return {KEY: lab.page.post("/sign-in", code=new_code(lab))[1]["key"]}


def test_only_a_key_from_the_cluster_file_steers(lab, monkeypatch):
    code = new_code(lab)
    for offered in ({}, {"Authorization": f"Bearer {TOKEN}"}, {KEY: TOKEN}, {KEY: code.replace("-", "")}):
        assert lab.page.post(STEER, offered, action="pause")[0] == 403
    assert [lab.page.post("/sign-in", code=wrong)[0] for wrong in (TOKEN, "", None, "\ud800\0")] == [403] * 4
    key = lab.page.post("/sign-in", code=f" {code.lower().replace('-', ' ')} ")[1]["key"]
    assert lab.page.post("/sign-in", code=code)[0] == 403
    assert key not in str(lab.db.rows(schema.documents.select())) and lab.campaign(1).state == "active"
    assert lab.page.post(STEER, {KEY: key}, action="pause")[0] == 200 and lab.campaign(1).state == "paused"

    other = signed_in(lab)
    lab.page.post("/sign-out", {KEY: key})
    assert [lab.page.post(STEER, one, action="resume")[0] for one in ({KEY: key}, other)] == [403, 200]
    lab.ask(lab.project, "sign-in", "--revoke")
    assert lab.page.post(STEER, other, action="pause")[0] == 403
    monkeypatch.setattr(sign_in, "KEY_LIFE", -1)
    assert lab.page.post(STEER, signed_in(lab), action="pause")[0] == 403
    monkeypatch.setattr(sign_in, "CODE_LIFE", -1)
    assert lab.page.post("/sign-in", code=new_code(lab))[0] == 403


def test_even_with_the_key_only_the_page_itself_steers(lab):
    key = signed_in(lab)
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{lab.page.port + 1}"},
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
    ):
        assert lab.page.post(STEER, key | headers, action="pause")[0] == 403
    assert lab.page.post(STEER, key | {"Content-Type": "text/plain"}, action="pause")[0] == 415
    assert lab.page.ask(f"{STEER}?action=pause", headers=key)[0] == 405
    assert lab.campaign(1).state == "active"


def test_bad_requests_and_unconfirmed_ones_change_nothing(lab):
    key, before = signed_in(lab), lab.campaign(1)
    for body, status in (("[]", 400), ("{", 400), (b"\xff", 400), ("[" * 1999, 400), (" " * 3000, 413)):
        assert lab.page.ask(STEER, body, JSON | key)[0] == status
    for fields in (
        {"action": "delete"},
        {"action": "retry", "which": ["ok"]},
        *({"action": "priority", "priority": wrong} for wrong in (1001, 1.5, True, "1", None)),
    ):
        assert lab.page.post(STEER, key, **fields)[0] == 400
    assert lab.page.post("/campaigns/9/steer", key, action="pause")[0] == 404
    assert "Cancel" in lab.page.post(STEER, key, action="cancel", confirmed="no")[1]["question"]
    assert "exploratory" in lab.page.post(STEER, key, action="retry", which="crash")[1]["question"]
    assert lab.campaign(1) == before
    lab.page.post(STEER, key, action="cancel", confirmed=True)
    refusal = {"message": f"{NAME} is cancelled, so it cannot be paused"}
    assert lab.page.post(STEER, key, action="pause") == (409, refusal)


def test_steering_on_a_phone_and_from_another_port(lab, page, tmp_path):
    lose_cell(lab, 1, 1)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(lab.page.url + "campaigns/1")
    assert not page.is_visible("text=Pause") and f"{NAME} has lost 1 test cell" in page.inner_text(
        "#troubles"
    )
    page.click("#open-sign-in")
    page.fill("#code", code := new_code(lab))
    page.press("#code", "Enter")

    page.click("text=Retry them")
    page.wait_for_selector("[data-cause=lost_cells]", state="detached")
    page.fill("#priority input", "-7")
    lab.ask(lab.project, "pause")
    page.wait_for_selector("[data-cause=paused]")  # what is being typed outlasts an update
    page.click("#priority button")
    page.wait_for_selector("#toast:has-text('has priority -7')")
    page.click("#troubles [data-action=resume]")
    page.click("#controls >> text=Pause")
    page.wait_for_selector("[data-cause=paused]")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.click("text=Cancel…")
    page.click("text=Leave it")
    assert (lab.campaign(1).state, lab.campaign(1).priority) == ("paused", -7)
    page.click("text=Cancel…")
    page.click("text=Cancel the campaign")
    page.wait_for_selector(".badge.cancelled")
    (key,) = page.evaluate("Object.values(localStorage)")
    assert not page.faults and not page.context.cookies()
    assert not [url for url in page.requested if key in url or code in url]

    steer = lab.page.url + STEER[1:]
    (tmp_path / "index.html").write_text(
        f"""<iframe src="{lab.page.url}campaigns/1"></iframe>
        <form method=post enctype=text/plain action="{steer}">
        <input name='{{"action":"resume","x":"' value='"}}'></form>"""
    )
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as neighbour:
        threading.Thread(target=neighbour.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{neighbour.server_port}/")
        neighbour.shutdown()
    assert page.evaluate("localStorage.length") == 0 and not page.frames[1].url.startswith(lab.page.url)
    request = {"method": "POST", "headers": JSON | {KEY: key}, "body": '{"action": "resume"}'}
    assert (
        page.evaluate("([url, how]) => fetch(url, how).then(() => true, () => false)", [steer, request])
        is False
    )
    with page.expect_response(steer) as posted:
        page.evaluate("document.forms[0].submit()")
    assert posted.value.status == 403 and lab.campaign(1).state == "cancelled"
