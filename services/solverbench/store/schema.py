"""The tables. Times are seconds since the epoch, on the database's clock."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

REVISION = "0008"  # the newest migration

# Ids are never used twice, since stale messages and caches may still hold them.
Id = BigInteger().with_variant(Integer, "sqlite")
metadata = MetaData()
# Ended cells that `status` counts apart. A query must repeat these words for a partial index to serve it.
NOT_OK = text("cells.status <> 'ok'")
IN_LINE = text("cells.line IS NOT NULL")
UNUSED = text("NOT cells.used")
# As an expression, so that no planner serves the query from cells_by_state, past every other class's cells.
PENDING_WITH_CLASS = text("cells.state || '' = 'pending' AND cells.hardware_class IS NOT NULL")
REUSED = text("cells.status <> 'cancelled' AND cells.run_id <> cells.id")

campaigns = Table(
    "campaigns", metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("origin", Text, nullable=False),  # a hash of the host and path that it came from
    Column("plan_hash", Text, nullable=False),
    Column("revision", Integer, nullable=False),  # counts submissions of this plan
    Column("state", Text, nullable=False),  # a CampaignState
    Column("phase", Text, nullable=False),  # a Phase
    Column("hardware_class", Text),  # or MIXED, and then the next three say how; see `placement`
    Column("classes", JSON(none_as_null=True)),
    Column("class_wait", Double),
    Column("cells_together", Integer),
    Column("threads", Integer, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("cells_to_come", BigInteger, nullable=False),  # an upper estimate of those not yet made
    Column("changes", JSON, nullable=False),  # why it is exploratory
    Column("error", Text),
    Column("verdict", Text),
    Column("submitted_at", Double, nullable=False),
    Column("touched_at", Double, nullable=False),
    Column("finished_at", Double),
    Column("needs", JSON(none_as_null=True)),  # by algorithm, of those that have any
    sqlite_autoincrement=True,
)  # fmt: skip

# A campaign's large texts, apart from the row that every claim reads.
documents = Table(
    "documents", metadata,
    Column("campaign_id", Integer, primary_key=True),
    Column("kind", Text, primary_key=True),  # such as plan and report.html
    Column("text", Text, nullable=False),
)  # fmt: skip

races = Table(
    "races", metadata,
    Column("campaign_id", Integer, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("race", JSON, nullable=False),
)  # fmt: skip

setups = Table(
    "setups", metadata,
    Column("id", Id, primary_key=True),
    Column("campaign_id", Integer, nullable=False),
    Column("phase", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("variant", Text, nullable=False),
    Column("algorithm", Text, nullable=False),
    Column("params", JSON, nullable=False),
    Column("switches", JSON, nullable=False),
    Index("setups_by_campaign", "campaign_id"),
    sqlite_autoincrement=True,
)  # fmt: skip

cells = Table(
    "cells", metadata,
    Column("id", Id, primary_key=True),
    Column("campaign_id", Integer, nullable=False),
    Column("setup_id", BigInteger, nullable=False),
    Column("instance", Integer, nullable=False),  # an index into the plan's instances
    Column("seed", BigInteger, nullable=False),
    Column("key", LargeBinary, nullable=False),
    Column("reading", LargeBinary, nullable=False),
    Column("position", Integer, nullable=False),  # in the run order; in a race, the block
    Column("cap", Double),
    Column("state", Text, nullable=False, server_default="pending"),  # a CellState
    Column("status", Text),
    # Its result once done. Before that, an earlier run whose output only needs reading again.
    Column("run_id", BigInteger),
    Column("used", Boolean, nullable=False, server_default="1"),
    Column("fresh", Boolean, nullable=False, server_default="0"),  # a retry, which no stored run satisfies
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("faults", Integer, nullable=False, server_default="0"),  # attempts that ended by our fault
    Column("fault", Text),
    Column("token", BigInteger),  # of the attempt that holds the lease
    Column("worker_id", Integer),
    Column("queued_at", Double),
    Column("claimed_at", Double),
    Column("lease_until", Double),
    Column("line", Text),  # only in a campaign with needs: its algorithm if that has any, or else empty
    Column("hardware_class", Text),  # in a mixed campaign: its unit's, or UNPLACED
    Column("needs_seconds", Double),  # these two are noted by a worker that had no room for it
    Column("needs_memory", BigInteger),
    Index("cells_by_class", "campaign_id", "hardware_class", "position",
          postgresql_where=PENDING_WITH_CLASS, sqlite_where=PENDING_WITH_CLASS),
    Index("cells_by_state", "state", "campaign_id", "position"),
    Index("cells_in_line", "state", "campaign_id", "line", "position",
          postgresql_where=IN_LINE, sqlite_where=IN_LINE),
    Index("cells_not_ok", "campaign_id", "status", "id", postgresql_where=NOT_OK, sqlite_where=NOT_OK),
    Index("cells_reused", "campaign_id", postgresql_where=REUSED, sqlite_where=REUSED),
    Index("cells_unused", "campaign_id", postgresql_where=UNUSED, sqlite_where=UNUSED),
    sqlite_autoincrement=True,
)  # fmt: skip

runs = Table(
    "runs", metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # of the cell that made it; negated if unread
    Column("campaign_id", Integer, nullable=False),  # likewise; other campaigns may use it too
    Column("key", LargeBinary, nullable=False),
    Column("reading", LargeBinary, nullable=False),
    Column("hardware_class", Text, nullable=False),
    Column("void", Boolean, nullable=False, server_default="0"),  # part of a false start
    Column("cap", Double),
    Column("status", Text, nullable=False),
    Column("objective", Double),
    Column("wall_time", Double, nullable=False),
    Column("cpu_time", Double, nullable=False),
    Column("peak_memory", BigInteger),
    Column("exit_code", Integer),
    Column("wait_time", Double),
    Column("steal_time", Double),
    Column("swapped", Boolean),
    Column("disturbed", Boolean, nullable=False),
    Column("answer", Text),
    Column("detail", Text),
    Column("measures", Text),  # JSON, with Python's spelling of infinity
    Column("code_hash", Text, nullable=False),
    Column("git_commit", Text),
    Column("worker_id", Integer, nullable=False),
    Column("finished_at", Double, nullable=False),
    Column("trajectory", LargeBinary),  # little-endian doubles: time, evaluations or NaN, objective
    Column("execution", LargeBinary, nullable=False),  # Execution.to_bytes
    Column("read_set_id", BigInteger),
    Column("validator_read_set_id", BigInteger),  # None if no validator was run
    Index("runs_by_key", "key"),
    Index("runs_by_campaign", "campaign_id", "finished_at"),
)  # fmt: skip

read_sets = Table(
    "read_sets", metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # a hash of its content
    Column("program", Text, nullable=False),  # Code.program_id
    Column("base", BigInteger),  # another read set, from which `data` gives the difference
    Column("stored_at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)  # fmt: skip

# A campaign uses a run only if its read set is here.
accepted_read_sets = Table(
    "accepted_read_sets", metadata,
    Column("number", Id, primary_key=True),
    Column("campaign_id", Integer, nullable=False),
    Column("read_set_id", BigInteger, nullable=False),
    Column("binding", Boolean, nullable=False),
    Column("despite", JSON, nullable=False),
    Index("accepted_by_campaign", "campaign_id", "read_set_id", unique=True),
    sqlite_autoincrement=True,
)  # fmt: skip

# Of files that only another machine sees. Both are deleted once the asker has read the answers.
questions = Table(
    "questions", metadata,
    Column("id", Id, primary_key=True),
    Column("audience", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("asked_at", Double, nullable=False),
    sqlite_autoincrement=True,
)  # fmt: skip

answers = Table(
    "answers", metadata,
    Column("question_id", BigInteger, primary_key=True),
    Column("worker_id", Integer, primary_key=True),
    Column("text", Text, nullable=False),
)  # fmt: skip

workers = Table(
    "workers", metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("hardware_class", Text, nullable=False),
    Column("slots", Integer, nullable=False),
    Column("threads", Integer, nullable=False),
    Column("oversubscribed", Boolean, nullable=False),
    Column("speed", Double, nullable=False),
    Column("version", Text, nullable=False),
    Column("hardware", JSON, nullable=False),
    Column("state", Text, nullable=False),  # a WorkerState
    Column("joined_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("has", JSON(none_as_null=True)),  # how many of each kind of device
    sqlite_autoincrement=True,
)  # fmt: skip

# Of a worker that is in a batch job, or has been told when to leave.
allocations = Table(
    "allocations", metadata,
    Column("worker_id", Integer, primary_key=True, autoincrement=False),
    Column("job_name", Text),
    Column("job_id", Text),
    Column("seconds", Double),  # that it had when it joined
    Column("ends_at", Double),
    Column("memory", BigInteger),  # for its cells together
    Column("working", Boolean, nullable=False),  # it has claimed a cell
    Index("allocations_by_job", "job_name", "job_id"),
)  # fmt: skip

# Each `scale`, and what it last said.
scalers = Table(
    "scalers", metadata,
    Column("name", Text, primary_key=True),
    Column("job_name", Text, nullable=False),  # by which it knows its jobs
    Column("seen_at", Double, nullable=False),
    Column("stopped", Boolean, nullable=False),
    Column("report", JSON, nullable=False),  # a ScalerReport
)  # fmt: skip

# What the whole cluster shares, such as licences.
pools = Table(
    "pools", metadata,
    Column("name", Text, primary_key=True),
    Column("seats", Integer, nullable=False),
)  # fmt: skip

# The seats that are taken. They are apart from the cells, since a solver may outlive its cell's lease, or its cell.
seats = Table(
    "seats", metadata,
    Column("pool", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("token", BigInteger, nullable=False),  # of the run that holds it
    Column("cell_id", BigInteger),  # None for a run that only tests its worker
    Column("worker_id", Integer, nullable=False),
    Column("until", Double, nullable=False),
)  # fmt: skip

# A worker gets no more cells of this algorithm in this campaign.
stepped_aside = Table(
    "stepped_aside", metadata,
    Column("campaign_id", Integer, primary_key=True),
    Column("worker_id", Integer, primary_key=True),
    Column("algorithm", Text, primary_key=True),  # empty: of any
    Column("reason", Text, nullable=False),
)  # fmt: skip

# A worker gets no more cells of this instance in this campaign, since its disk has no room for it.
too_large = Table(
    "too_large", metadata,
    Column("campaign_id", Integer, primary_key=True),
    Column("worker_id", Integer, primary_key=True),
    Column("instance", Integer, primary_key=True),
    Column("reason", Text, nullable=False),
)  # fmt: skip

# A worker has run this algorithm soundly in this campaign, so failures there are the algorithm's own.
sound_workers = Table(
    "sound_workers", metadata,
    Column("campaign_id", Integer, primary_key=True),
    Column("worker_id", Integer, primary_key=True),
    Column("algorithm", Text, primary_key=True),
    Column("shown_at", Double, nullable=False),
)  # fmt: skip

# Who is the coordinator and who the referee. Any other copy stands by.
services = Table(
    "services", metadata,
    Column("name", Text, primary_key=True),
    Column("holder", BigInteger, nullable=False),
    Column("version", Text, nullable=False),
    Column("lease_until", Double, nullable=False),
    Column("trouble", Text),  # what it is waiting for
)  # fmt: skip

chunks = Table(
    "chunks", metadata,
    Column("sha256", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)  # fmt: skip

campaign_files = Table(
    "campaign_files", metadata,
    Column("campaign_id", Integer, primary_key=True),
    Column("sha256", Text, primary_key=True),
)  # fmt: skip

# These two outlive their campaigns: a claim is confirmatory once.
reported_plans = Table(
    "reported_plans", metadata,
    Column("plan_hash", Text, primary_key=True),
    Column("plan", Text, nullable=False),
    Column("reported_at", Double, nullable=False),
    Column("read_set_ids", JSON),  # of the runs that were reported
)  # fmt: skip

reported_instances = Table(
    "reported_instances", metadata,
    Column("sha256", Text, primary_key=True),
    Column("plan_hash", Text, primary_key=True),
)  # fmt: skip
