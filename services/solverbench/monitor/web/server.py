"""The page as a server: its socket, its guard and its errors."""

import socket
import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from solverbench.errors import InputError, SolverbenchError
from solverbench.monitor.diagnosis.cluster import of_outage
from solverbench.monitor.web import runs
from solverbench.monitor.web.access import Access
from solverbench.monitor.web.files import Files, WriteDownload
from solverbench.monitor.web.link import Link
from solverbench.monitor.web.pages import Pages
from solverbench.monitor.web.rendering import render
from solverbench.monitor.web.steering import Steering
from solverbench.store.database import Database, Outage

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
SIGN_IN = "Sign in with any user name, and with the web_token in cluster.toml as the password.\n"


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    certificate: Path | None = None
    key: Path | None = None


def serve_page(
    db: Database,
    address: Address,
    access: Access,
    write_download: WriteDownload,
    announce: Callable[[int], None],
) -> None:
    """Until SIGINT or SIGTERM. `announce` is given the port once it listens."""
    config = uvicorn.Config(
        make_app(db, access, write_download),
        ssl_certfile=address.certificate,
        ssl_keyfile=address.key,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=1,
    )
    try:
        config.load()
    except ssl.SSLError:
        raise InputError(
            f"{address.certificate} and {address.key} are not a PEM certificate and its key"
        ) from None
    with _listen(address) as listener:
        announce(listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def make_app(db: Database, access: Access, write_download: WriteDownload) -> Starlette:
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response: Response
        if not access.host_is_ours(request):
            response = PlainTextResponse("This page answers only as localhost.\n", 403)
        elif request.scope["path"] == "/healthz" or access.admits(request):
            response = await answer(request)
        else:
            response = PlainTextResponse(SIGN_IN, 401, {"WWW-Authenticate": 'Basic realm="solverbench"'})
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    link = Link(db)
    return Starlette(
        routes=[
            *Pages(link).routes(),
            *runs.routes(link),
            *Files(link, write_download).routes(),
            *Steering(link).routes(),
            Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)],
        exception_handlers=dict.fromkeys((HTTPException, SolverbenchError), _refusal),
    )


def _refusal(request: Request, error: Exception) -> Response:
    is_posted = request.method == "POST"
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, InputError):
        status, message = 409 if is_posted else 404, str(error)
    elif not isinstance(error, Outage):
        status, message = 500, str(error)
    elif request.scope["path"] == "/healthz":  # which is open to all, so no address is named
        return PlainTextResponse("The database is not answering.\n", 503)
    elif is_posted:
        status, message = (
            503,
            "Postgres did not answer, so this may not have been done. Look once it is back.",
        )
    else:
        return render(request, "outage", 503, troubles=[of_outage(error)])
    if is_posted:
        return JSONResponse({"message": message}, status)
    return render(request, "refusal", status, message=message)


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(
            (address.host, address.port), family=family, dualstack_ipv6=address.host == "::"
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise SolverbenchError(
            f"the page cannot listen on {address.host}, port {address.port}: {cause}"
        ) from None
