"""A deploy over a released stack must replace nothing.

CloudFormation replaces a resource whose logical id, name or keys change. release_0_1_0.json holds
those of every resource in that release's default stack.
"""

import json
from pathlib import Path

RELEASED = json.loads(Path(__file__).with_name("release_0_1_0.json").read_text())
# The release left these to CloudFormation to name. To name one now would replace it too.
NAMES = ("Name", "RoleName", "TableName")
# No path of the API matched these, and each would take a share of its rate.
DROPPED_ROUTES = ("ANY /callbacks", "ANY /service", "ANY /preview/{proxy+}")


def test_the_worker_is_updated_before_any_function_that_writes_what_it_reads(plain):
    functions = plain.ids("Lambda::Function")
    (worker,) = (id for id in functions if id.startswith("Worker"))
    assert [id for id in functions if worker not in plain.resources[id]["DependsOn"]] == [worker]


def test_every_released_resource_keeps_its_logical_id_and_its_name(plain):
    for logical_id, released in RELEASED.items():
        if released.get("RouteKey") in DROPPED_ROUTES:
            continue
        resource = plain.resources[logical_id]
        now = {"Type": resource["Type"], **resource["Properties"]}
        assert {key: now[key] for key in (*released, *NAMES) if key in now} == released
