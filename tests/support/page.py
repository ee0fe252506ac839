"""A cluster's page, served by a thread of the test, and a cluster whose state the test sets by hand."""

import http.client
import json
import socket
import threading
from contextlib import closing
from functools import partial

import sqlalchemy as sa
import uvicorn

from solverbench.api.page import write_download
from solverbench.monitor.web.access import Access
from solverbench.monitor.web.server import make_app
from solverbench.store import leaders, leases, queue, schema
from solverbench.store.database import Database
from support.campaigns import Project, wait_for
from support.cluster import enrol

CLASS = "class-a"
JSON = {"Content-Type": "application/json"}


class ServedPage:
    def __init__(self, cluster, local=True):
        self.cluster, self.local, self.port = cluster, local, 0
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/"

    def start(self):
        self.db = Database.of_cluster(self.cluster)
        access = Access(self.cluster.web_token, self.local)
        app = make_app(self.db, access, partial(write_download, self.cluster))
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        self.thread = threading.Thread(target=self.server.run, args=([listener],), daemon=True)
        self.thread.start()
        wait_for(lambda: self.server.started)

    def close(self):
        self.server.should_exit = True
        self.thread.join()
        self.db.close()

    def ask(self, path, body=None, headers=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as client:
            client.request("GET" if body is None else "POST", path, body, headers or {})
            answer = client.getresponse()
            return answer.status, answer.read().decode()

    def post(self, path, headers=None, **fields):
        status, text = self.ask(path, json.dumps(fields), JSON | (headers or {}))
        return status, json.loads(text) if text.startswith("{") else text


def with_services(lab):
    for name in ("coordinator", "referee"):
        leaders.lead(lab.db, name, 1, 3600)
    return lab


def join(lab, name="node1", hardware_class=CLASS, **facts):
    """A worker that stays heard of for an hour."""
    worker_id = enrol(lab.db, hardware_class, name=name, **facts)
    shift(lab, "workers", worker_id, seen_at=3600)
    return worker_id


def submit(lab, name="small", *words, **spec):
    project = lab.project = Project(lab.folder / name, test=3)
    project.spec |= {"name": name, **spec}
    project.write("test/i0.txt", f"1\n{name}")
    return lab.submit(project, *words)


def shift(lab, table_name, row_id=None, **seconds):
    """Move stored times, in place of waiting."""
    table = getattr(schema, table_name)
    chosen = sa.true() if row_id is None else table.c.id == row_id
    lab.db.write(
        table.update().where(chosen).values({name: table.c[name] + by for name, by in seconds.items()})
    )


def start_cell(lab, campaign_id, worker_id):
    (cell,) = queue.take(lab.db, campaign_id, CLASS, 1)
    assert leases.Leases(lab.db, worker_id, CLASS, 3600, 1).claim(cell, 1)
    return cell


def lose_cell(lab, campaign_id, worker_id):
    cell = start_cell(lab, campaign_id, worker_id)
    leases.Leases(lab.db, worker_id, CLASS, 3600, 1).give_up(cell, 1, "its worker stopped answering")
