"""The cluster's own certificate authority, and the one certificate that its servers show."""

from dataclasses import dataclass
from pathlib import Path

from solverbench.errors import SolverbenchError


@dataclass(frozen=True)
class Tls:
    certificate: Path
    key: Path
    authority: Path  # what clients verify against


def ensure_certificates(folder: Path, names: list[str]) -> Tls:
    """The authority is kept, so that workers' files stay valid when the certificate is renewed."""
    try:
        from solverbench.hosting.servers import certificates
    except ImportError:
        raise SolverbenchError("listening on a network needs solverbench's `servers` extra") from None
    folder.mkdir(mode=0o700, exist_ok=True)
    tls = Tls(folder / "server.crt", folder / "server.key", folder / "ca.crt")
    if not tls.authority.exists():
        tls.certificate.unlink(missing_ok=True)
        certificates.make_authority(tls.authority, folder / "ca.key")
    if not (tls.certificate.exists() and certificates.serves(tls.certificate, names)):
        tls.certificate.unlink(missing_ok=True)
        certificates.issue(tls.certificate, tls.key, names, tls.authority, folder / "ca.key")
    return tls
