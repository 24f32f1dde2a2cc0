"""How `--help` words the options that are derived from models.

A field needs no entry here. Without one, its option has the field's name and description.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from duetime.cli.options import read_text_or_json, read_value


class Wording(NamedTuple):
    metavar: str = ""
    help: str = ""
    # The option's names, with spaces between, where they are not the field's.
    flags: str = ""
    # Whether a list may also be given as one value, with commas.
    commas: bool = False
    # What makes the field's value of the text, given the option's name for its errors.
    read: Callable[[str, str], Any] | None = None


# By a field's name, or by Model.name where it means something else in that model.
WORDING = {
    "action": Wording("SERVICE/ACTION", "What to run."),
    "payload": Wording("JSON", "The payload: JSON, @FILE, or - for standard input."),
    "delay": Wording("DELAY", "Milliseconds, or a duration: 90s, 10m, 2h."),
    "time": Wording("TIME", "ISO with an offset, or a Unix timestamp."),
    "idempotency_key": Wording("KEY", "The same key and request give the same job."),
    "max_attempts": Wording("N", "Attempts in all, before a job fails."),
    "delay_seconds": Wording("SECONDS", "The wait before the first retry.", "--retry-delay"),
    "backoff": Wording("FACTOR", "How much longer each later wait is."),
    "key": Wording("KEY"),
    "expire_after": Wording("DELAY"),
    "tags": Wording("TAG", "A label to find it by.", "--tag"),
    # Actions
    "concurrency": Wording("N", "The most attempts under way at once."),
    "rate": Wording("RATE", "The most starts in a second, minute or hour: 10/s."),
    "RotateRequest.overlap": Wording("DELAY"),
    "secret": Wording(
        "SECRET", "Your own new secret, @FILE, or - for standard input.", read=read_value
    ),
    "timeout_seconds": Wording("SECONDS", "The wait for an answer."),
    "completion": Wording(help="Use callback for long work."),
    "shared": Wording(help="Offer it to every tenant's works."),
    # Schedules
    "every": Wording("STEP"),
    "cron": Wording("CRON", "A cron expression, in quotes."),
    "rrule": Wording("RULE", "An RFC 5545 rule, @FILE, or - for standard input.", read=read_value),
    "timezone": Wording("ZONE", flags="--timezone --tz"),
    "start_at": Wording("TIME"),
    "end_at": Wording("TIME"),
    "business_days": Wording(help="Close on weekends. The next three options imply it."),
    "holidays": Wording("CODES"),
    "closed": Wording("DATES"),
    "weekend": Wording("DAYS"),
    "enabled": Wording(help="Also resume or pause.", flags="--enabled/--paused"),
    "missed": Wording(help="What runs after downtime."),
    "grace_seconds": Wording("N", "A run later than this is missed."),
    "overlap": Wording(help="If the last run is unfinished."),
    "max_failure_before_pause": Wording("N", "Pause after this many failures in a row."),
    "after": Wording("TIME"),
    # Filters
    "schedule_id": Wording("ID", "Only this schedule's jobs.", "--schedule-id --schedule"),
    "JobFilter.action": Wording("SERVICE/ACTION", "Only this action's jobs."),
    "JobFilter.tag": Wording("TAG", "Only those with this tag."),
    "JobFilter.key": Wording("KEY", "Only those with this key."),
    "start": Wording("TIME"),
    "to": Wording("TIME"),
    "ScheduleQuery.action": Wording("SERVICE/ACTION", "Only those that run this action."),
    "tag": Wording("TAG"),
    "due_before": Wording("TIME", "Only those that run before this."),
    # Works, tenants and plans
    "WorkRequest.name": Wording(help="A name for people."),
    "last_request_data": Wording("JSON", "Its lastRequestData: JSON, @FILE or -.", "--request"),
    "source_repository": Wording("TEXT", "Its source, as text or JSON.", read=read_text_or_json),
    "enable": Wording(help="Resume or pause.", flags="--enabled/--paused --enable/--disable"),
    "always_create_pull_request": Wording(
        help="Set alwaysCreatePullRequest.", flags="--pull-request/--no-pull-request"
    ),
    "provider_overrides": Wording("CAPABILITY=NAME", "A provider override.", "--provider"),
    "plan": Wording("CODE", "Its plan, or '' for none."),
    "notify_action": Wording("ACTION", "Delivers its notifications, or ''."),
    "max_works": Wording("N", "How many schedules may be active."),
    "cadences": Wording("WORDS", "The cadences included, with commas.", commas=True),
    "usage_price_cents": Wording("N", "The price of a run billed by usage."),
}
