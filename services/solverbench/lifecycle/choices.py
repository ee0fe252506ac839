"""What steering lets a user choose. Apart from `steering`, whose imports would make `status` slow."""

from solverbench_analysis.study.statuses import STATUSES

MOST_PRIORITY = 1000
RETRIABLE = tuple(status.value for status in STATUSES if status not in ("capped", "cancelled"))
