"""The chaos run's hosts: network namespaces joined by a bridge inside the head's. None has a way out."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

HEAD_ADDRESS = "10.213.0.1"


def ip(host: str, words: str) -> None:
    subprocess.run(["ip", "-n", host, *words.split()], check=True)


@contextmanager
def hosts(workers: int) -> Iterator[list[str]]:
    """The head's namespace, and then the workers'."""
    names = [f"solverbench-{os.getpid()}-{number}" for number in range(workers + 1)]
    with ExitStack() as stack:
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", name])
            ip(name, "link set lo up")
        head = names[0]
        ip(head, "link add switch type bridge")
        ip(head, f"address add {HEAD_ADDRESS}/24 dev switch")
        ip(head, "link set switch up")
        for number, name in enumerate(names[1:], start=2):
            ip(head, f"link add port{number} type veth peer name eth0 netns {name}")
            ip(head, f"link set port{number} master switch up")
            ip(name, f"address add {HEAD_ADDRESS[:-1]}{number}/24 dev eth0")
            ip(name, "link set eth0 up")
        yield names


def inside(host: str) -> list[str]:
    """Unlike `ip netns exec`, this leaves /sys/fs/cgroup mounted, without which Slurm does not start."""
    return ["nsenter", f"--net=/run/netns/{host}"]


@contextmanager
def dropping(host: str, rule: str) -> Iterator[None]:
    """Silently drop the packets that reach a host and match the rule."""
    table = (
        f"table inet chaos {{\n chain input {{\n type filter hook input priority 0\n {rule} drop\n }}\n}}\n"
    )
    subprocess.run([*inside(host), "nft", "-f", "-"], input=table, text=True, check=True)
    try:
        yield
    finally:
        subprocess.run([*inside(host), "nft", "delete", "table", "inet", "chaos"], check=True)


@contextmanager
def unplugged(host: str) -> Iterator[None]:
    """Nothing passes in either direction."""
    with dropping(host, "iifname eth0"):
        rules = "add chain inet chaos output { type filter hook postrouting priority 0; }\n"
        rules += "add rule inet chaos output oifname eth0 drop\n"
        subprocess.run([*inside(host), "nft", "-f", "-"], input=rules, text=True, check=True)
        yield
