"""cluster.toml: where a cluster's servers are, and the secrets that open them."""

import difflib
import hashlib
import math
import os
import re
import tempfile
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from solverbench.errors import InputError
from solverbench.settings.folders import cache_folder

if TYPE_CHECKING:
    from redis import Redis

SETTINGS = ("lease", "max_attempts", "queue_grace")
SCHEMES = {
    "database_url": ("postgresql", "postgres", "postgresql+psycopg"),
    "broker_url": ("redis", "rediss"),
    "web_url": ("http", "https"),
}
TEXTS = (*SCHEMES, "database_password", "broker_password", "web_token", "ca_certificate")
LARGEST_FILE = 1_000_000
HEADER = "# Whoever can read this file can run programs on every worker of the cluster. Keep it private.\n"


@dataclass(frozen=True, repr=False)
class Cluster:
    database_url: str
    broker_url: str
    web_url: str | None = None
    web_token: str | None = None
    ca_certificate: str | None = None  # PEM text
    lease: float = 30.0
    max_attempts: int = 3
    queue_grace: float = 10.0

    def __repr__(self) -> str:
        return self.redact(f"Cluster({self.database_url}, {self.broker_url})")

    @classmethod
    def load(cls, path: str | Path) -> "Cluster":
        path = Path(path)
        table = read_table(path)
        values: dict[str, Any] = {key: _text(path, key, table[key]) for key in TEXTS if key in table}
        for server in ("database", "broker"):
            if f"{server}_url" not in values:
                raise InputError(f"{path}: {server}_url is missing; write {_example(f'{server}_url')}")
        for key in SCHEMES:
            if key in values:
                password = values.pop(key.replace("_url", "_password"), None)
                values[key] = _url(f"{path}: {key}", key, values[key], password)
        if "ca_certificate" in values:
            _check_certificate(f"{path}: ca_certificate", values["ca_certificate"])
            values["ca_certificate"] += "\n"
        return cls(**values, **settings(path, table))

    def write(self, path: str | Path) -> None:
        import tomli_w

        changed = {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}
        write_private(Path(path), HEADER + tomli_w.dumps(changed, multiline_strings=True))

    @property
    def libpq_url(self) -> str:
        """The database's URL as psycopg.connect and psql take it."""
        return self.database_url.replace("postgresql+psycopg://", "postgresql://", 1)

    def connect_args(self) -> dict[str, Any]:
        """Keywords for psycopg.connect, by which a partition is noticed in about 10 s. The URL's own win."""
        args: dict[str, Any] = {
            "connect_timeout": 10,
            "keepalives": 1,
            "keepalives_idle": 4,
            "keepalives_interval": 2,
            "keepalives_count": 3,
            "tcp_user_timeout": 10_000,
        }
        if self.ca_certificate:
            args |= {"sslmode": "verify-full", "sslrootcert": str(_certificate_file(self.ca_certificate))}
        given = parse_qs(urlsplit(self.database_url).query)
        # Not the URL's to choose: in any other encoding, some text could not be sent.
        return {key: value for key, value in args.items() if key not in given} | {"client_encoding": "UTF8"}

    def broker_ssl(self) -> dict[str, Any] | None:
        """Celery's broker_use_ssl. Without it, Celery would accept any certificate."""
        if not self.broker_url.startswith("rediss://"):
            return None
        import ssl

        options = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        return {**options, "ssl_ca_data": self.ca_certificate} if self.ca_certificate else options

    def redis(self) -> "Redis":
        """A client that fails within seconds and leaves retrying to its caller."""
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        return Redis.from_url(
            self.broker_url,
            socket_timeout=5,
            socket_connect_timeout=5,
            socket_keepalive=True,
            retry=Retry(NoBackoff(), 0),
            **(self.broker_ssl() or {}),
        )

    def redact(self, text: str) -> str:
        secrets = [self.web_token]
        for url in (self.database_url, self.broker_url):
            parts = urlsplit(url)
            secrets += [parts.password, *re.findall(r"password=([^&]+)", parts.query)]
        forms = {form for s in secrets if s for form in (s, unquote(s), quote(unquote(s), safe=""))}
        for form in sorted(forms, key=len, reverse=True):
            text = text.replace(form, "***")
        return text


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step. No other user can read it at any moment."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def read_table(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(_read(path, str(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    for key in table:
        if key not in TEXTS + SETTINGS:
            close = difflib.get_close_matches(key.lower(), TEXTS + SETTINGS, n=1)
            hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(TEXTS + SETTINGS)}"
            raise InputError(f"{path}: {key}: unknown key; {hint}")
    return table


def settings(path: Path, table: dict[str, Any]) -> dict[str, Any]:
    """The delivery settings that a cluster file gives."""
    given = {key: table[key] for key in SETTINGS if key in table}
    for key, value in given.items():
        kinds, wanted = ((int,), "a whole number") if key == "max_attempts" else ((int, float), "seconds")
        if type(value) not in kinds or not 0 < value < math.inf:
            raise InputError(
                f"{path}: {key}: write {wanted} above 0 without quotes, like {getattr(Cluster, key):g}"
            )
    return given


def _read(path: Path, place: str) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{place}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{place}: not UTF-8 text; save it as UTF-8") from None
    if len(text) > LARGEST_FILE:
        raise InputError(f"{place}: larger than 1 MB, so not a cluster's file")
    return text


def _text(path: Path, key: str, value: object) -> str:
    match value:
        case str(text):
            pass
        case {"env": str(name), **rest} if not rest:
            if name not in os.environ:
                raise InputError(f"{path}: {key}: the environment variable {name} is not set")
            text = os.environ[name]
        case {"file": str(name), **rest} if not rest:
            text = _read(path.parent / os.path.expanduser(name), f"{path}: {key}: {name}")
        case _:
            raise InputError(
                f'{path}: {key}: write text in quotes, {{ env = "NAME" }} or {{ file = "PATH" }}'
            )
    if not text.strip():
        raise InputError(f"{path}: {key}: is empty")
    return text.strip()


def _example(key: str) -> str:
    address = {"database_url": "USER:PASSWORD@HOST:5432/DATABASE", "broker_url": ":PASSWORD@HOST:6379/0"}
    return f'{key} = "{SCHEMES[key][0]}://{address.get(key, "HOST:PORT")}"'


def _url(place: str, key: str, url: str, password: str | None) -> str:
    """The URL as the clients want it. No message quotes it: a broken one can hold its password anywhere."""
    scheme, separator, _ = url.partition("://")
    if not separator or scheme.lower() not in SCHEMES[key]:
        raise InputError(f"{place}: must start with {' or '.join(f'{s}://' for s in SCHEMES[key][:2])}")
    try:
        parts = urlsplit(url)
        sound = parts.port != 0 and bool(parts.hostname or "host=" in parts.query)
    except ValueError:
        sound = False
    if not sound or "#" in url or "@" in parts.path or parts.netloc.count("@") > 1 or re.search(r"\s", url):
        raise InputError(
            f"{place}: the host or port cannot be made out; write {_example(key)}. "
            "A password with @, /, ?, # or a space goes in database_password or broker_password"
        )
    if key == "broker_url" and not re.fullmatch(r"/?\d*", parts.path):
        raise InputError(f"{place}: must end with the number of a Redis database, such as /0")
    netloc = parts.netloc
    if password is not None:
        if parts.password:
            raise InputError(f"{place}: holds a password, and so does {key.replace('_url', '_password')}")
        netloc = f"{parts.username or ''}:{quote(password, safe='')}@{netloc.rpartition('@')[2]}"
    scheme = "postgresql+psycopg" if key == "database_url" else parts.scheme
    return f"{scheme}://{netloc}{parts.path}" + (f"?{parts.query}" if parts.query else "")


def _check_certificate(place: str, text: str) -> None:
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except (ssl.SSLError, TypeError):
        raise InputError(f'{place}: not a PEM certificate; give its text, or {{ file = "ca.pem" }}') from None


def _certificate_file(text: str) -> Path:
    """libpq takes only a path, and reads it at each reconnection, so a temporary file would not do."""
    path = cache_folder() / "certificates" / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.pem"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(path, text)
    return path
