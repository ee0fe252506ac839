"""What each address of the page answers."""

import shlex
from dataclasses import asdict
from functools import partial
from typing import Any

import jinja2
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from solverbench.campaign.file.quantities import format_duration
from solverbench.monitor import wording
from solverbench.monitor.logs import find_logs
from solverbench.monitor.progress import FAILURES, progress
from solverbench.monitor.web.lanes import lanes
from solverbench.monitor.web.metrics import exposition
from solverbench.monitor.web.snapshot import Snapshots
from solverbench.store import campaigns, counts
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState

MOST_RUNS, LONGEST_OUTPUT = 100, 200_000
# The report has its own script, which gets no access to the rest of the page.
REPORT_POLICY = "sandbox allow-scripts allow-downloads allow-modals; frame-ancestors 'none'"

templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals |= {"wording": wording, "format_duration": format_duration, "FAILURES": FAILURES}


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    # Relative links, so that it works under any prefix of a proxy.
    root = "../" * (request.scope["path"].count("/") - 1) or "./"
    return HTMLResponse(templates.get_template(f"{template}.html").render(root=root, **values), status)


class Pages:
    def __init__(self, db: Database) -> None:
        self.db, self.snapshots = db, Snapshots(db)

    def routes(self) -> list[Route]:
        return [
            Route("/", self.overview),
            Route("/campaigns/{campaign:int}", self.campaign),
            Route("/campaigns/{campaign:int}/report", self.report),
            # The report's links are relative, as in its folder.
            Route("/campaigns/{campaign:int}/tables/{name}", partial(self.report_file, "tables")),
            Route("/campaigns/{campaign:int}/figures/{name}", partial(self.report_file, "figures")),
            Route("/campaigns/{campaign:int}/runs", self.runs),
            Route("/campaigns/{campaign:int}/runs/{run:int}", self.run),
            Route("/status.json", self.status),
            Route("/metrics", self.metrics),
            Route("/healthz", self.health),
        ]

    def overview(self, request: Request) -> Response:
        snapshot = self.snapshots.get()
        reports = {one.id for one in snapshot.campaigns if counts.has_report(self.db, one.id)}
        return render(request, "overview", snapshot=snapshot, reports=reports)

    def campaign(self, request: Request) -> Response:
        row, snapshot = self._campaign(request), self.snapshots.get()
        now = next((one for one in snapshot.campaigns if one.id == row.id), None)
        return render(
            request,
            "campaign",
            now=now or progress(self.db, row, on_cluster=True),
            lanes={name: lanes(race) for name, race in campaigns.races_of(self.db, row.id).items()},
            has_report=counts.has_report(self.db, row.id),
            others=[one for one in campaigns.named(self.db, row.name) if one.id != row.id],
        )

    def report(self, request: Request) -> Response:
        row = self._campaign(request)
        page = campaigns.document(self.db, row.id, "report.html") if row.state == CampaignState.DONE else None
        if page is None:
            raise HTTPException(
                404, f"{row.name} has no report yet. It is written once the grid is complete."
            )
        return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})

    def report_file(self, folder: str, request: Request) -> Response:
        row, path = self._campaign(request), f"{folder}/{request.path_params['name']}"
        known = row.state == CampaignState.DONE and path.isprintable()
        if (content := campaigns.report_file(self.db, row.id, path) if known else None) is None:
            raise HTTPException(404, f"The report of {row.name} has no such file.")
        return Response(
            content, media_type="application/octet-stream", headers={"Content-Disposition": "attachment"}
        )

    def runs(self, request: Request) -> Response:
        row = self._campaign(request)
        chosen = {
            key: request.query_params.get(key, "").strip() for key in ("algorithm", "instance", "status")
        }
        if "\0" in chosen["status"]:
            raise HTTPException(404, "There is no such status.")
        filters: dict[str, Any] = {key: value or None for key, value in chosen.items()}
        found = find_logs(self.db, row, MOST_RUNS + 1, **filters)
        statuses = counts.tally(self.db, row.id).statuses
        more = len(found) > MOST_RUNS
        return render(
            request, "runs", row=row, logs=found[:MOST_RUNS], more=more, chosen=chosen, statuses=statuses
        )

    def run(self, request: Request) -> Response:
        row, number = self._campaign(request), request.path_params["run"]
        found = find_logs(self.db, row, 1, run=number) if number < 2**63 else []
        if not found or (execution := found[0].execution(self.db)) is None:
            raise HTTPException(404, f"{row.name} has no run {number}.")
        streams = {"Output": execution.stdout_text, "Error output": execution.stderr_text}
        return render(
            request,
            "run",
            row=row,
            log=found[0],
            execution=execution,
            command=_encodable(execution.command[0] if execution.python else shlex.join(execution.command)),
            streams={title: _shortened(text) for title, text in streams.items()},
        )

    def status(self, request: Request) -> Response:
        return JSONResponse(asdict(self.snapshots.get()))

    def metrics(self, request: Request) -> Response:
        return Response(exposition(self.snapshots.get()), media_type=CONTENT_TYPE_LATEST)

    def health(self, request: Request) -> Response:
        self.db.time()
        return PlainTextResponse("ok\n")

    def _campaign(self, request: Request) -> CampaignRecord:
        number = request.path_params["campaign"]
        if (row := next((one for one in campaigns.every(self.db) if one.id == number), None)) is None:
            raise HTTPException(404, f"There is no campaign {number}.")
        return row


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _shortened(text: str) -> str:
    if len(text) <= LONGEST_OUTPUT:
        return text
    half, gap = LONGEST_OUTPUT // 2, len(text) - LONGEST_OUTPUT
    return f"{text[:half]}\n\n[{gap:,} characters left out; `solverbench logs` shows them]\n\n{text[-half:]}"
