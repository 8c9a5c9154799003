"""Every metric of the worker, named and explained in one place."""

from prometheus_client import Counter, Gauge, Histogram

MESSAGES = Counter("finevents_messages", "Input messages finished, replays and bad ones included.")
EVENTS = Counter("finevents_events", "Event revisions stored.", ["type"])
DEAD_LETTERS = Counter("finevents_dead_letters", "Messages set aside as dead letters.")
PUBLISHED = Counter("finevents_published", "Event revisions that the broker acknowledged.")
REFUSED = Counter("finevents_publish_refusals", "Stored revisions that the broker turned down.")
EXPIRED = Counter("finevents_expired_messages", "Offsets that retention deleted before a read.")
RETRIES = Counter("finevents_outage_retries", "Calls that failed in an outage.", ["part"])

LAG = Gauge("finevents_lag_messages", "Unfinished messages on this worker's partitions.")
PARTITIONS = Gauge("finevents_partitions", "Partitions that this worker owns.")
OUTBOX_AGE = Gauge("finevents_outbox_age_seconds", "Age of the oldest unpublished revision.")
READY = Gauge("finevents_ready", "1 when /readyz passes.")

STAGE_SECONDS = Histogram(
    "finevents_stage_seconds",
    "Time per batch in extract, store and publish; per message in total, from read to published.",
    ["stage"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
)
