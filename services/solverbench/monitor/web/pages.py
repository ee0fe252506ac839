"""The pages that show the cluster and its campaigns."""

from dataclasses import asdict

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from solverbench.monitor.diagnosis.trouble import worst_first
from solverbench.monitor.progress import progress
from solverbench.monitor.web.lanes import lanes
from solverbench.monitor.web.link import Link
from solverbench.monitor.web.metrics import exposition
from solverbench.monitor.web.rendering import campaign_of, render
from solverbench.store import campaigns, counts
from solverbench.store.database import Database


class Pages:
    def __init__(self, link: Link) -> None:
        self.link = link

    def routes(self) -> list[Route]:
        return [
            Route("/", self.overview),
            Route("/campaigns/{campaign:int}", self.campaign),
            Route("/status.json", self.status),
            Route("/metrics", self.metrics),
            Route("/healthz", self.health),
        ]

    def overview(self, request: Request) -> Response:
        snapshot = self.link.snapshot()
        done = [one.id for one in snapshot.campaigns if one.state == "done"]
        reports = self.link.read(lambda db: {one for one in done if counts.has_report(db, one)})
        return render(request, "overview", snapshot=snapshot, reports=reports)

    def campaign(self, request: Request) -> Response:
        snapshot = self.link.snapshot()

        def page(db: Database) -> Response:
            row = campaign_of(db, request)
            now = next((one for one in snapshot.campaigns if one.id == row.id), None)
            now = now or progress(db, row, on_cluster=True)
            of_cluster = [
                one for one in snapshot.troubles if one.campaign is None and now.state.is_unfinished
            ]
            return render(
                request,
                "campaign",
                now=now,
                troubles=worst_first(of_cluster + now.troubles),
                lanes={name: lanes(race) for name, race in campaigns.races_of(db, row.id).items()},
                has_report=now.state == "done" and counts.has_report(db, row.id),
                others=[one for one in campaigns.named(db, row.name) if one.id != row.id],
            )

        return self.link.read(page)

    def status(self, request: Request) -> Response:
        return JSONResponse(asdict(self.link.snapshot()))

    def metrics(self, request: Request) -> Response:
        return Response(exposition(self.link.snapshot()), media_type=CONTENT_TYPE_LATEST)

    def health(self, request: Request) -> Response:
        self.link.read(Database.time)
        return PlainTextResponse("ok\n")
