"""The addresses that the servers listen on, and the name by which workers reach them."""

import ipaddress
import re
import socket
from dataclasses import dataclass

import psutil

from solverbench.errors import InputError, argument
from solverbench.hosting.servers.server import LOOPBACK, is_free


@dataclass(frozen=True)
class Network:
    addresses: tuple[str, ...] = (LOOPBACK,)  # the first is the one that was asked for
    host: str = LOOPBACK  # goes into cluster.toml
    names: tuple[str, ...] = ()  # go into the certificate; none without TLS


def choose_network(listen: str | None, advertise: str | None) -> Network:
    if advertise is not None and not _is_host(advertise := advertise.strip("[]")):
        raise InputError(
            argument("advertise"), f'"{advertise}" is not a host; give a name or an address, with no port'
        )
    if listen is None:
        if advertise is not None:
            raise InputError(
                f"{argument('advertise')} needs {argument('listen')}, or no other machine could connect"
            )
        return Network()
    if not _is_host(listen := listen.strip("[]")):
        raise InputError(
            argument("listen"), f'"{listen}" is not a host; give a name or an address, with no port'
        )
    try:
        found = [str(entry[4][0]) for entry in socket.getaddrinfo(listen, None)]
        address = min(found, key=lambda text: ":" in text)  # IPv4 if there is one
        is_free(address, 0)
    except OSError:
        raise InputError(
            argument("listen"),
            f'"{listen}" is not an address of this machine; give one that is, or 0.0.0.0 for all',
        ) from None
    parsed = ipaddress.ip_address(address)
    if parsed.is_loopback and listen not in (address, "localhost"):
        raise InputError(
            argument("listen"),
            f'"{listen}" stands for {address} here, which no other machine can reach; '
            f"write {argument('listen')} 0.0.0.0 {argument('advertise')} {listen}",
        )
    everywhere = parsed.is_unspecified
    host = advertise or (_own_name() if everywhere else listen)
    names = [
        host,
        "localhost",
        LOOPBACK,
        *([socket.gethostname(), *_own_addresses()] if everywhere else [address]),
    ]
    addresses = (address,) if address in (LOOPBACK, "0.0.0.0") else (address, LOOPBACK)
    return Network(("::", "0.0.0.0") if address == "::" else addresses, host, tuple(names))


def _is_host(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*", text) is not None
    return True


def _own_name() -> str:
    """The host name. If even this machine cannot look it up, others will not, so then an address."""
    name = socket.gethostname()
    try:
        socket.getaddrinfo(name, None)
    except OSError:
        return next(iter(_own_addresses()), LOOPBACK)
    return name


def _own_addresses() -> list[str]:
    entries = [entry for interface in psutil.net_if_addrs().values() for entry in interface]
    families = (socket.AF_INET, socket.AF_INET6)
    found = [ipaddress.ip_address(e.address) for family in families for e in entries if e.family == family]
    return [str(address) for address in found if not (address.is_loopback or address.is_link_local)]
