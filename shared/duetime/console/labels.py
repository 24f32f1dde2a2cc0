"""The console's name for each field of the API, and messages restated in those names."""

import re
from datetime import datetime

from markupsafe import Markup, escape

from duetime.console.filters import sentence, time_element
from duetime.core.calendar.zones import load_zone

# A field that isn't here is labelled with the words of its name.
_LABELS = {
    "alwaysCreatePullRequest": "Always create a pull request",
    "billingMode": "Billing",
    "businessDays": "Business days",
    "businessDays.closed": "Other closed days",
    "completion": "A job completes by",
    "confirmation": "Type its id to confirm",
    "cron": "Cron expression",
    "dayOfMonth": "Day of the month",
    "dstFold": "When the clocks go back and repeat its time",
    "dstGap": "When the clocks go forward over its time",
    "enable": "Resume it on saving",
    "enabled": "Resume it on saving",
    "endAt": "End",
    "graceSeconds": "Grace (seconds)",
    "ifPending": "If a job with this key has yet to start",
    "jitterSeconds": "Jitter (seconds)",
    "kind": "Timing",
    "lastRequestData": "Request",
    "maxFailureBeforePause": "Pause after",
    "maxRuns": "Number of runs",
    "missed": "When runs were missed, as after an outage",
    "notifyAction": "Notification action",
    "onClosedDay": "On weekends and holidays",
    "origin": "Made by",
    "overlap": "When the last job is still unfinished",
    "providerOverrides": "Provider overrides",
    "retry.delaySeconds": "First wait (seconds)",
    "retry.maxAttempts": "Attempts",
    "rrule": "Recurrence rule",
    "scheduleId": "Schedule",
    "shared": "Share it, so that every tenant's works can use it",
    "sourceRepository": "Source repository",
    "startAt": "Start",
    "target.arn": "ARN",
    "target.type": "Target",
    "target.url": "URL",
    "timeoutSeconds": "Time-out (seconds)",
    "timezone": "Time zone",
}
# Advice that is written for the API, and what it is in the console.
_PHRASES = {
    r'(set|use) "billingMode": "usage"': "choose to pay per use",
    r'set "completion": "callback"': "have it complete by callback",
    r'with "overlap": "0s"': "by giving the old secret no time",
    r"enable it first": "resume it first",
    r'keep "shared": true': "keep it shared",
    r"give it lastRequestData or a sourceRepository": "give it a request or a source repository",
    r"with PUT /actions/[^\s,]+": "under Actions",
    r"GET /plans lists them": "choose one from the list",
    r"pass nextCursor back unchanged, with the same filters": "go back to its first page",
    r"input should be less than or equal to": "the most is",
    r"input should be greater than or equal to": "the least is",
    r"input should be a valid integer": "give a whole number",
    r"\b(input|string|list) should": "it should",
    r"\(overlap: ": "(on overlap: ",
    r"\(missed: ": "(if missed: ",
    r" after validation": "",
}
_ISO_TIME = r"2[01]\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3})?Z"
# A user's value is in quotes, and is left as it is.
_QUOTED_OR_NAME = re.compile(r"(?<!\w)'[^']*'|`(\w+)`|(?<![\w/:-])([a-z]+\.?\w+)(?![\w/-])")


def label(field: str) -> str:
    words = re.sub(r"(?=[A-Z])", " ", field.rpartition(".")[2])
    return _LABELS.get(field) or words.capitalize()


def explain(message: str, zone: str | None = None) -> Markup:
    """A message from the service, with labels for field names, and readable times."""
    for phrase, replacement in _PHRASES.items():
        message = re.sub(phrase, replacement, message)
    return with_local_times(sentence(_QUOTED_OR_NAME.sub(_as_label, message)), zone)


def with_local_times(text: str, zone: str | None = None) -> Markup:
    """Shows each ISO time in this zone or, if there is none, in the viewer's."""
    parts: list[str] = re.split(f"({_ISO_TIME})", text)
    for i in range(1, len(parts), 2):
        try:
            moment = datetime.fromisoformat(parts[i])
        except ValueError:
            continue  # It is the bad value that the message is about.
        if zone:
            parts[i] = f"{moment.astimezone(load_zone(zone)):%d %b %Y, %H:%M:%S}"
        else:
            parts[i] = time_element(moment)
    return Markup().join(map(escape, parts))


def _as_label(found: re.Match[str]) -> str:
    quoted_name, word = found.groups()
    # A plain word such as "missed" is only a field's name when it stands in backticks.
    if quoted_name or (word in _LABELS and not re.fullmatch("[a-z]+", word)):
        return f"“{label(quoted_name or word).removesuffix(' (seconds)')}”"
    return found[0]
