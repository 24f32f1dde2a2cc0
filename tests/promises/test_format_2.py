"""Stores of format 2, which every later release must open. Add to format_2/, and never regenerate.

The keys and secrets in them were made for these tests.
"""

import gzip
import json
from pathlib import Path

import pytest

from duetime.core.records import codec
from duetime.core.values import encode
from tests.promises import stores

DATA = Path(__file__).with_name("format_2")
BODIES = [
    (row[0], row[-1].encode())
    for file in DATA.glob("*.json.gz")
    for row in json.loads(gzip.decompress(file.read_bytes()))["rows"]
]


def test_every_kind_of_record_is_kept():
    assert {key.partition("/")[0] for key, _ in BODIES} == set(codec._TYPES)


def test_every_field_is_still_known_and_is_written_back_as_it_was():
    """A field that was renamed would be kept as an unknown one, and lose its meaning."""
    for key, body in BODIES:
        record = codec.decode(key, body)
        assert "unknown=((" not in repr(record)
        assert (record.key, json.loads(encode(record))) == (key, json.loads(body))


@pytest.mark.parametrize("runtime", ["local", "cloud"])
def test_it_runs_on(request, runtime):
    world = request.getfixturevalue(runtime)
    (call,) = stores.load(world, DATA / "every_kind.json.gz")
    acme = world.within("acme")
    assert acme.get("/usage")["totalCents"] == 4 * 250

    acme.action("site/build")
    assert world.report(call, "complete").data["status"] == "succeeded"
    acme.post("/schedules/held/resume")
    world.advance("3h")
    ran = sorted(call.payload["name"] for call in world.receiver.calls)
    assert ran == ["held", "held", "parked", "pending", *["report"] * 3, "retry"]
    assert acme.get("/usage")["totalCents"] == 10 * 250
    assert stores.keys(world, "job/gone/") == []
