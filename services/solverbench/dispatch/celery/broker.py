"""Celery and Redis: the app, and the coordinator's end of the queues. A message is only a cell's id."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from celery import Celery
from kombu.exceptions import KombuError
from redis.exceptions import RedisError

from solverbench.dispatch.queues import QueueDown
from solverbench.settings.cluster_file import Cluster

TASK = "solverbench.run_cell"
# A worker waits on Redis without sending anything. With the system's keepalive it would notice only after
# two hours that the head node had been restarted.
KEEPALIVE = {"TCP_KEEPIDLE": 4, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 10_000}
TRANSPORT = {
    "socket_timeout": 5,
    "socket_connect_timeout": 5,
    "socket_keepalive": True,
    "ack_emulation": False,  # two round trips for each cell, to recover what the coordinator does anyway
    "queue_order_strategy": "priority",  # a worker serves its queues in the order in which it names them
    "socket_keepalive_options": {
        getattr(socket, key): n for key, n in KEEPALIVE.items() if hasattr(socket, key)
    },
}


def queue_name(name: str) -> str:
    return f"cells.{name}"


def make_app(cluster: Cluster) -> Celery:
    app = Celery("solverbench", set_as_current=False, fixups=[])
    app.conf.update(
        # These two outrank broker_url, which a stray CELERY_BROKER_URL would override.
        broker_read_url=cluster.broker_url,
        broker_write_url=cluster.broker_url,
        broker_use_ssl=cluster.broker_ssl(),
        broker_transport_options=TRANSPORT,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_publish_retry=False,
        # The lease in the database recovers a lost cell. A late acknowledgement would run long cells twice.
        task_acks_late=False,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # only late ones, so none; False warns
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        worker_detect_quorum_queues=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


class CeleryQueues:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.app, self.redis = cluster, make_app(cluster), cluster.redis()
        self.producer = None

    def publish(self, name: str, ids: Sequence[int]) -> None:
        if not ids:
            return
        with self._reachable():
            if self.producer is None:
                connection = self.app.connection_for_write(transport_options={"max_retries": 0})
                self.producer = self.app.amqp.Producer(connection, auto_declare=False)
            for cell in ids:
                self.app.send_task(
                    TASK,
                    (cell,),
                    queue=queue_name(name),
                    producer=self.producer,
                    ignore_result=True,
                )

    def depth(self, name: str) -> int:
        with self._reachable():
            return self.redis.llen(queue_name(name))

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except (KombuError, RedisError, OSError) as error:
            if self.producer is not None:
                self.producer.connection.collect()
            self.producer = None
            raise QueueDown(f"Redis cannot be used: {self.cluster.redact(str(error))}") from None
