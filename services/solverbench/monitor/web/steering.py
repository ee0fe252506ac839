"""Steering from the page, with the code that the commands use.

Nothing that a browser sends by itself, such as a cookie or the token, gives this right. The page's own script
puts the key in a header, which no other origin can read or set.
"""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from solverbench.lifecycle import steering
from solverbench.lifecycle.choices import MOST_PRIORITY, RETRIABLE
from solverbench.monitor import sign_in
from solverbench.monitor.web.access import is_from_elsewhere
from solverbench.monitor.web.link import Link
from solverbench.monitor.web.rendering import campaign_of
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState
from solverbench_analysis.study.statuses import ABSENT
from solverbench_analysis.wording import count

KEY_HEADER = "x-solverbench-key"
LARGEST_BODY = 2000
DISTURBED = "disturbed"

Fields = Mapping[str, Any]
Handler = Callable[[Request, Fields], dict[str, Any]]


class Unconfirmed(Exception):
    """Nothing was done. Its arguments are the question to ask, and the word that says yes."""


class Steering:
    def __init__(self, link: Link) -> None:
        self.link = link

    def routes(self) -> list[Route]:
        handlers = {
            "/sign-in": self.sign_in,
            "/signed-in": self.signed_in,
            "/sign-out": self.sign_out,
            "/campaigns/{campaign:int}/steer": self.steer,
        }
        return [Route(path, _posted(handler), methods=["POST"]) for path, handler in handlers.items()]

    def sign_in(self, request: Request, fields: Fields) -> dict[str, Any]:
        key = self.link.write(lambda db: sign_in.key_for(db, str(fields.get("code", ""))))
        if key is None:
            raise HTTPException(
                403, "That code is wrong, used or too old. `solverbench sign-in` prints a new one."
            )
        return {"key": key, "message": "This browser can now steer."}

    def signed_in(self, request: Request, fields: Fields) -> dict[str, Any]:
        return {"signed_in": self._may_steer(request)}

    def sign_out(self, request: Request, fields: Fields) -> dict[str, Any]:
        self.link.write(lambda db: sign_in.sign_out(db, request.headers.get(KEY_HEADER, "")))
        return {"message": "Signed out."}

    def steer(self, request: Request, fields: Fields) -> dict[str, Any]:
        if not self._may_steer(request):
            raise HTTPException(403, "Steering needs the cluster file: sign in with `solverbench sign-in`.")
        if (action := ACTIONS.get(str(fields.get("action")))) is None:
            raise HTTPException(400, f"The action is one of {', '.join(ACTIONS)}.")
        try:
            return {"message": self.link.write(lambda db: action(db, campaign_of(db, request), fields))}
        finally:
            self.link.forget_snapshot()

    def _may_steer(self, request: Request) -> bool:
        return self.link.read(lambda db: sign_in.may_steer(db, request.headers.get(KEY_HEADER, "")))


def _posted(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        if is_from_elsewhere(request):
            raise HTTPException(403, "Only this page itself may steer.")
        fields = await _fields(request)
        try:
            return JSONResponse(await run_in_threadpool(handler, request, fields))
        except Unconfirmed as asked:
            return JSONResponse({"question": asked.args[0], "yes": asked.args[1]})

    return endpoint


async def _fields(request: Request) -> Fields:
    """As JSON, which no form can send."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON.")
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > LARGEST_BODY:
            raise HTTPException(413, f"Send at most {LARGEST_BODY} bytes.")
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise HTTPException(400, "Send a JSON object.")
    return fields


def _pause(db: Database, campaign: CampaignRecord, fields: Fields) -> str:
    steering.pause(db, campaign)
    return f"Paused {campaign.name}. Its running cells finish."


def _resume(db: Database, campaign: CampaignRecord, fields: Fields) -> str:
    steering.resume(db, campaign)
    return f"Resumed {campaign.name}."


def _cancel(db: Database, campaign: CampaignRecord, fields: Fields) -> str:
    if fields.get("confirmed") is not True:
        raise Unconfirmed(
            f"Cancel {campaign.name}? Its running cells are ended, and their work is lost. Finished runs are kept.",
            "Cancel the campaign",
        )
    steering.cancel(db, campaign)
    return f"Cancelled {campaign.name}."


def _retry(db: Database, campaign: CampaignRecord, fields: Fields) -> str:
    which = fields.get("which", "lost")
    if which not in (*RETRIABLE, DISTURBED):
        raise HTTPException(400, f"Retry one of {', '.join(RETRIABLE)} or {DISTURBED}.")
    if which not in (*ABSENT, DISTURBED) and fields.get("confirmed") is not True:
        raise Unconfirmed(
            f"Run the test cells of {campaign.name} with status {which} again? That chooses among a solver's own "
            "outcomes, and makes the campaign exploratory for good.",
            "Run them again",
        )
    cells = steering.retry(db, campaign, () if which == DISTURBED else (which,), which == DISTURBED)
    stays = " It stays paused." if cells and campaign.state == CampaignState.PAUSED else ""
    return f"{count(cells, 'cell')} of {campaign.name} will run again.{stays}"


def _priority(db: Database, campaign: CampaignRecord, fields: Fields) -> str:
    priority = fields.get("priority")
    if type(priority) is not int or abs(priority) > MOST_PRIORITY:
        raise HTTPException(400, f"A priority is a whole number from {-MOST_PRIORITY} to {MOST_PRIORITY}.")
    steering.set_priority(db, campaign, priority)
    return f"{campaign.name} has priority {priority}."


ACTIONS = {"pause": _pause, "resume": _resume, "cancel": _cancel, "retry": _retry, "priority": _priority}
