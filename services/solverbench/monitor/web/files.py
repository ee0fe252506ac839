"""A finished campaign's files: its report, with the tables and figures, and the data to take away."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Route

from solverbench.monitor.web.access import is_from_elsewhere
from solverbench.monitor.web.link import Link
from solverbench.monitor.web.rendering import campaign_of, render
from solverbench.store import campaigns, counts
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState

# The report has its own script. The sandbox gives it an origin of its own, so it can reach neither the key that
# steers nor the rest of the page, and it may load and send nothing.
REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
DOWNLOADS = ("bundle.zip", "runs.csv", "report.json")
BYTES = "application/octet-stream"

# Writes one of the DOWNLOADS of a campaign into a folder.
WriteDownload = Callable[[int, str, Path], None]


class Files:
    def __init__(self, link: Link, write_download: WriteDownload) -> None:
        self.link, self.write_download = link, write_download
        self.analysing = threading.Lock()  # one at a time, since a large campaign's takes much memory

    def routes(self) -> list[Route]:
        at = "/campaigns/{campaign:int}"
        return [
            Route(f"{at}/files", self.listing),
            Route(f"{at}/report", self.report),
            # The report's links are relative, as in its folder.
            Route(at + "/tables/{name}", partial(self.report_file, "tables")),
            Route(at + "/figures/{name}", partial(self.report_file, "figures")),
            *(Route(f"{at}/{name}", partial(self.download, name)) for name in DOWNLOADS),
        ]

    def listing(self, request: Request) -> Response:
        def page(db: Database) -> Response:
            row = _finished(db, request)
            has_report = counts.has_report(db, row.id)
            paths = campaigns.report_paths(db, row.id) if has_report else []
            tables, figures = _by_stem(paths, "tables"), _by_stem(paths, "figures")
            has_data = not row.origin.startswith(campaigns.ABLATION)  # which has no test grid to analyse
            return render(
                request,
                "files",
                row=row,
                has_report=has_report,
                has_data=has_data,
                tables=tables,
                figures=figures,
            )

        return self.link.read(page)

    def report(self, request: Request) -> Response:
        page = self.link.read(lambda db: campaigns.document(db, _finished(db, request).id, "report.html"))
        if page is None:
            raise HTTPException(
                404, "The report has not been drawn yet. The referee does that after the verdict."
            )
        return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})

    def report_file(self, folder: str, request: Request) -> Response:
        path = f"{folder}/{request.path_params['name']}"

        def stored(db: Database) -> bytes | None:
            row = _finished(db, request)
            is_known = path.isprintable() and counts.has_report(db, row.id)
            return campaigns.report_file(db, row.id, path) if is_known else None

        if (content := self.link.read(stored)) is None:
            raise HTTPException(404, "The report has no such file.")
        kind = "image/png" if path.endswith(".png") else BYTES  # never SVG, which can hold a script
        return Response(content, media_type=kind, headers={"Content-Disposition": "attachment"})

    def download(self, name: str, request: Request) -> Response:
        if is_from_elsewhere(request):
            raise HTTPException(
                403, "This file takes work to make, so fetch it from the campaign's own page."
            )
        row = self.link.read(lambda db: _finished(db, request))
        if not self.analysing.acquire(blocking=False):
            raise HTTPException(429, "Another file is being made. Try again in a moment.")
        try:
            with tempfile.TemporaryDirectory(prefix="solverbench-") as folder:
                self.write_download(row.id, name, Path(folder))
                size = Path(folder, name).stat().st_size
                file = Path(folder, name).open("rb")  # noqa: SIM115  # it outlives its name
        finally:
            self.analysing.release()
        disposition = f"attachment; filename*=UTF-8''{quote(f'{row.name}-{name}', safe='')}"
        headers = {"Content-Disposition": disposition, "Content-Length": str(size)}
        return StreamingResponse(_chunks(file), media_type=BYTES, headers=headers)


def _finished(db: Database, request: Request) -> CampaignRecord:
    row = campaign_of(db, request)
    if row.state != CampaignState.DONE:
        raise HTTPException(404, f"{row.name} is {row.state}. Its files are made once the grid is complete.")
    return row


def _by_stem(paths: Sequence[str], folder: str) -> dict[str, dict[str, str]]:
    """For each table or figure, its paths by their suffix."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path in map(PurePosixPath, paths):
        if path.parts[0] == folder:
            found[path.stem][path.suffix[1:]] = str(path)
    return found


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, 2**20), b"")
