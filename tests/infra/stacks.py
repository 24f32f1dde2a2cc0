"""Reading a synthesized template."""

FUNCTIONS = ("action_api", "schedule_api", "admin_api", "dispatch", "worker")
LAMBDA = "arn:aws:lambda:eu-west-1:123456789012:function:send:live"
QUEUE = "arn:aws:sqs:eu-west-1:123456789012:orders.fifo"
MACHINE = "arn:aws:states:eu-west-1:123456789012:stateMachine:render"
BUS = "arn:aws:events:eu-west-1:123456789012:event-bus/default"
EVERY_OPTION = {
    "DUETIME_STAGE": "blue-2",
    "DUETIME_ALARM_EMAIL": "ops@example.com",
    "DUETIME_API_BURST": 7,
    "DUETIME_API_RATE": 1,
    "DUETIME_MAX_WORKERS": 200,
    "DUETIME_PUBLIC_URL": "https://jobs.example.com/",
    "DUETIME_RETENTION_DAYS": 7,
    "DUETIME_SHARDS": 16,
    "DUETIME_TABLE": "restored",
    "DUETIME_TARGET_ARNS": [LAMBDA, QUEUE, MACHINE, f"{MACHINE}2:live", BUS],
    "SCHEDULED_UPDATES_DISPATCH_INTERVAL_MINUTES": 10,
    "SCHEDULED_UPDATES_ENABLED": False,
}


class Template:
    def __init__(self, body):
        self.body = body
        self.resources = body["Resources"]

    def ids(self, kind):
        return [name for name, each in self.resources.items() if each["Type"] == f"AWS::{kind}"]

    def all(self, kind):
        return [self.resources[name].get("Properties", {}) for name in self.ids(kind)]

    def one(self, kind):
        (only,) = self.all(kind)
        return only

    def names(self):
        """Each resource's type and name, for those that the template names."""
        return {
            (resource["Type"], flat(value))
            for resource in self.resources.values()
            for key, value in resource.get("Properties", {}).items()
            # An inline policy's name is its role's own, and a metric is told apart by its stage.
            if key.endswith("Name") and key not in ("PolicyName", "MetricName", "StageName")
            if not flat(value).startswith("<")
        }

    def behind(self, reference):
        """The properties of the resource that a Ref or GetAtt names."""
        return self.resources[logical_id(reference)]["Properties"]

    def function(self, name):
        handler = f"functions.{name}.handler"
        return next(each for each in self.all("Lambda::Function") if each["Handler"] == handler)

    def environment(self, name):
        return self.function(name)["Environment"]["Variables"]

    def statements(self, name):
        role = {"Ref": logical_id(self.function(name)["Role"])}
        (policy,) = (each for each in self.all("IAM::Policy") if each["Roles"] == [role])
        return policy["PolicyDocument"]["Statement"]

    def grants(self, name):
        """Each action and resource that a function's role allows."""
        return {
            (action, flat(resource))
            for statement in self.statements(name)
            for action in listed(statement["Action"])
            for resource in listed(statement["Resource"])
        }


def logical_id(reference):
    return reference.get("Ref") or reference["Fn::GetAtt"][0]


def listed(value):
    return value if isinstance(value, list) else [value]


def flat(value):
    """A value as text, with each reference as <LogicalId>."""
    if isinstance(value, str):
        return value
    if "Fn::Join" in value:
        separator, parts = value["Fn::Join"]
        return separator.join(map(flat, parts))
    return f"<{logical_id(value)}>"


def synthesize(stack):
    return Template(stack.node.root.synth().get_stack_by_name(stack.stack_name).template)
