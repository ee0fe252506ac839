"""The pages of single runs. Until a grid is complete they show of its test results only how each run ended."""

import shlex
from dataclasses import replace
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from solverbench.monitor.logs import Log, find_logs, uncounted_logs
from solverbench.monitor.progress import FAILURES
from solverbench.monitor.web.link import Link
from solverbench.monitor.web.rendering import campaign_of, render
from solverbench.store import counts
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState

MOST_RUNS, LONGEST_OUTPUT = 100, 200_000
ANY_FAILURE = "failed"


def routes(link: Link) -> list[Route]:
    return [
        Route("/campaigns/{campaign:int}/runs", lambda request: link.read(lambda db: _runs(db, request))),
        Route(
            "/campaigns/{campaign:int}/runs/{run:int}",
            lambda request: link.read(lambda db: _run(db, request)),
        ),
    ]


def _runs(db: Database, request: Request) -> Response:
    row = campaign_of(db, request)
    chosen = {key: request.query_params.get(key, "").strip() for key in ("algorithm", "instance", "status")}
    if "\0" in chosen["status"]:
        raise HTTPException(404, "There is no such status.")
    filters: dict[str, Any] = {key: value or None for key, value in chosen.items()}
    if chosen["status"] == ANY_FAILURE:
        filters["status"] = FAILURES
    found = find_logs(db, row, MOST_RUNS + 1, **filters)
    logs = [_without_result(log) if _is_withheld(row, log) else log for log in found[:MOST_RUNS]]
    return render(
        request,
        "runs",
        row=row,
        logs=logs,
        more=len(found) > MOST_RUNS,
        withheld=any(_is_withheld(row, log) for log in found),
        chosen=chosen,
        statuses=[ANY_FAILURE, *counts.tally(db, row.id).statuses],
    )


def _run(db: Database, request: Request) -> Response:
    row, number = campaign_of(db, request), request.path_params["run"]
    uncounted = uncounted_logs(db, row, 1, number) if number < 2**63 else []
    found = uncounted or (find_logs(db, row, 1, run=number) if number < 2**63 else [])
    if not found or (execution := found[0].execution(db)) is None:
        raise HTTPException(404, f"{row.name} has no run {number}.")
    command = execution.command[0] if execution.python else shlex.join(execution.command)
    if not uncounted and _is_withheld(row, found[0]):
        return render(request, "run", row=row, log=_without_result(found[0]), command=command, execution=None)
    streams = {"Error output": execution.stderr_text, "Output": execution.stdout_text}
    return render(
        request,
        "run",
        row=row,
        log=found[0],
        uncounted=bool(uncounted),
        execution=execution,
        command=command,
        streams={title: _shortened(text) for title, text in streams.items()},
    )


def _is_withheld(campaign: CampaignRecord, log: Log) -> bool:
    """A finished campaign was marked as reported with its verdict, so looking at it again costs nothing."""
    return campaign.state != CampaignState.DONE and log.is_test_result


def _without_result(log: Log) -> Log:
    return replace(log, objective=None, detail=log.detail if log.status in FAILURES else "")


def _shortened(text: str) -> str:
    if len(text) <= LONGEST_OUTPUT:
        return text
    half, gap = LONGEST_OUTPUT // 2, len(text) - LONGEST_OUTPUT
    return f"{text[:half]}\n\n[{gap:,} characters left out; `solverbench logs` shows them]\n\n{text[-half:]}"
