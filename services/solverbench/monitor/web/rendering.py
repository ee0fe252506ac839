"""Filling the templates, in which every value is escaped."""

from typing import Any

import jinja2
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from solverbench.campaign.file.quantities import format_duration
from solverbench.lifecycle.choices import MOST_PRIORITY, RETRIABLE
from solverbench.monitor import wording
from solverbench.monitor.progress import FAILURES
from solverbench.store import campaigns
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord

templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals |= {
    "wording": wording,
    "format_duration": format_duration,
    "FAILURES": FAILURES,
    "RETRIABLE": RETRIABLE,
    "MOST_PRIORITY": MOST_PRIORITY,
}


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    # Relative links, so that it works under any prefix of a proxy.
    root = "../" * (request.scope["path"].count("/") - 1) or "./"
    page = templates.get_template(f"{template}.html").render(root=root, **values)
    return HTMLResponse(page.encode(errors="replace"), status)  # a file's name may be in no encoding


def campaign_of(db: Database, request: Request) -> CampaignRecord:
    """The one in the address."""
    number = request.path_params["campaign"]
    if (row := next((one for one in campaigns.every(db) if one.id == number), None)) is None:
        raise HTTPException(404, f"There is no campaign {number}.")
    return row
