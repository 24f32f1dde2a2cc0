"""EventBridge Scheduler: moto's schedule group, with entries that fire and AWS's own checks."""

import heapq
import json
import re
from datetime import UTC, datetime

from moto.scheduler.models import EventBridgeSchedulerBackend

from duetime.core.limits import FOREVER, MINUTE
from duetime.core.times import to_ms
from tests.worlds.cloud.service import Refusal, Service, require
from tests.worlds.cloud.template import ACCOUNT, REGION


class Scheduler(Service):
    def __init__(self, account):
        super().__init__(account)
        self._backend = EventBridgeSchedulerBackend(REGION, ACCOUNT)
        name = self.stack.one("Scheduler::ScheduleGroup")["Name"]
        self.entries = self._backend.create_schedule_group(name, []).schedules
        self._times = []

    def needs(self, operation, request):
        name = f"{request.get('GroupName', 'default')}/{request['Name']}"
        own = operation, f"arn:aws:scheduler:{REGION}:{ACCOUNT}:schedule/{name}"
        passed = [("iam:PassRole", request["Target"]["RoleArn"])] if "Target" in request else []
        return [own, *passed]

    def create_schedule(self, request):
        name, target, expression = request["Name"], request["Target"], request["ScheduleExpression"]
        at = to_ms(datetime.strptime(expression, "at(%Y-%m-%dT%H:%M:%S)").replace(tzinfo=UTC))
        require(at > self.clock.ms, f"{expression} is past")
        require(re.fullmatch(r"[0-9a-zA-Z-_.]{1,64}", name), f"{name} is no valid name")
        require(len(request.get("Description", "")) <= 512, "a description has 512 characters")
        require("<aws.scheduler." not in target["Input"], "the input would be substituted")
        action = "sqs:SendMessage" if ":sqs:" in target["Arn"] else "lambda:InvokeFunction"
        allowed = self.stack.allows(target["RoleArn"], action, target["Arn"])
        require(allowed, "the entry's role may not invoke its target")
        if name in self.entries:
            raise Refusal("ConflictException")
        self._backend.create_schedule(
            **dict.fromkeys(("start_date", "end_date", "kms_key_arn", "state")),
            name=name,
            group_name=request["GroupName"],
            description=request.get("Description"),
            schedule_expression=expression,
            schedule_expression_timezone="UTC",
            flexible_time_window=request["FlexibleTimeWindow"],
            target=target,
            action_after_completion=request.get("ActionAfterCompletion"),
        )
        grain = self.faults.grain
        heapq.heappush(self._times, (at + self.faults.up_to(MINUTE // grain - 1) * grain, name))
        return {}

    def delete_schedule(self, request):
        if request["Name"] not in self.entries:
            raise Refusal("ResourceNotFoundException")
        self._backend.delete_schedule(request["GroupName"], request["Name"])
        return {}

    @property
    def next_at(self):
        return self._times[0][0] if self._times else FOREVER

    def fire(self, invoke):
        _, name = heapq.heappop(self._times)
        if not (entry := self.entries.get(name)):
            return
        if entry.action_after_completion == "DELETE":
            del self.entries[name]
        self.bill["Scheduler invocations"] += 1
        if self.faults.strikes("lost_entries"):
            return
        arn, body = entry.target["Arn"], entry.target["Input"]
        if ":sqs:" in arn:
            self.bill["SQS requests"] += 1
            self.account.sqs.queue(arn).accept({"MessageBody": body})
        else:
            invoke(self.stack.function_of(arn), json.loads(body))
