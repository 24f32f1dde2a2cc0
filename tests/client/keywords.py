"""Writes duetime/client/keywords.py from the request models: `python -m tests.client.keywords`."""

import re
import subprocess
import sys
from datetime import date, datetime, timedelta
from pathlib import Path
from runpy import run_path
from typing import Any, Literal, get_args, get_origin

from duetime.core.models import accounts, actions, jobs, schedules, timing, works

FILE = Path(__file__).parents[2] / "shared/duetime/client/keywords.py"

# Each TypedDict, its model, and the fields that its methods take in another way.
TYPED_DICTS = [
    ("JobOptions", jobs.JobRequest, "action payload"),
    ("NewJob", jobs.JobRequest, ""),
    ("JobChanges", jobs.JobPatch, ""),
    ("JobFilters", jobs.JobFilter, ""),
    ("ActionOptions", actions.ActionRequest, "target"),
    ("RotateOptions", actions.RotateRequest, ""),
    ("PreviewOptions", timing.PreviewRequest, ""),
    ("ScheduleOptions", schedules.ScheduleRequest, "action payload"),
    ("ScheduleChanges", schedules.ScheduleRequest, ""),
    ("ScheduleFilters", schedules.ScheduleQuery, "limit cursor"),
    ("WorkOptions", works.WorkRequest, "action"),
    ("WorkScheduleOptions", works.WorkScheduleRequest, ""),
    ("TenantOptions", accounts.TenantRequest, ""),
    ("PlanOptions", accounts.PlanRequest, ""),
]

HEADER = '''\
"""The types of the client's keyword arguments, for type checkers and editors.

Generated from the request models by `python -m tests.client.keywords`. Don't edit it.
"""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import Any, Literal, Required, TypedDict

{imports}

Moment = datetime | str | float
'''
PLAIN = {Any: "Any", datetime: "Moment", date: "date | str"}


def source():
    # Loading the client imports the file that this writes, which may be missing a name.
    field_types = run_path(str(FILE.with_name("field_types.py")))
    writer = Writer(field_types["accepted"], field_types["alternatives"])
    classes = "".join(writer.typed_dict(*row) for row in TYPED_DICTS)
    text = HEADER.format(imports="\n".join(sorted(writer.imports))) + classes
    for command in (["check", "--fix-only", "--quiet"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--stdin-filename", FILE]
        text = subprocess.check_output(ruff, input=text, text=True)
    return text


class Writer:
    def __init__(self, accepted, alternatives):
        self.accepted, self.alternatives, self.imports = accepted, alternatives, set()

    def typed_dict(self, title, model, left_out):
        fields = {n: f for n, f in model.model_fields.items() if n not in left_out.split()}
        lines = "".join(f"    {name}: {self.field(name, f)}\n" for name, f in fields.items())
        if title.endswith("Changes"):
            lines = re.sub(r"Required\[(.*)]", r"\1", lines)
        return f"\n\nclass {title}(TypedDict, total=False):\n{lines}"

    def field(self, name, field):
        kinds = self.accepted(field)
        if name == "every" or name.endswith("_seconds"):
            kinds = [timedelta, *kinds]
        text = self.union(kinds) + " | tzinfo" * (name == "timezone")
        if field.is_required():
            return f"Required[{text}]"
        return text if text == "Any" else f"{text} | None"

    def union(self, kinds):
        return " | ".join(dict.fromkeys(" | ".join(map(self.type, kinds)).split(" | ")))

    def type(self, kind):
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is Literal:
            return f"Literal{list(arguments)}"
        if origin in (list, tuple):
            return f"Sequence[{self.union(self.alternatives(arguments[0]))}]"
        if origin is dict:
            return f"Mapping[str, {self.union(self.alternatives(arguments[1]))}]"
        if hasattr(kind, "model_fields"):
            self.imports.add(f"from {kind.__module__} import {kind.__name__}")
            return f"{kind.__name__} | Mapping[str, Any]"
        return PLAIN.get(kind) or kind.__name__


if __name__ == "__main__":
    FILE.write_text(source())
