"""The account: its services, and the clients that reach them past botocore's checks and IAM."""

import threading
from collections import Counter
from functools import cache, partial
from types import SimpleNamespace

import botocore.session
from botocore import xform_name
from botocore.exceptions import ReadTimeoutError
from botocore.validate import validate_parameters

from tests.worlds.cloud.queue import Sqs
from tests.worlds.cloud.scheduler import Scheduler
from tests.worlds.cloud.service import Refusal, Service, require
from tests.worlds.cloud.table import Table


class Secrets(Service):
    value = ""

    def needs(self, operation, request):
        return [(operation, request["SecretId"])]

    def get_secret_value(self, request):
        require(request["SecretId"] == self.stack.one("SecretsManager::Secret")["Ref"], "no secret")
        return {"SecretString": self.value}


class Account:
    def __init__(self, stack, clock, faults):
        self.stack, self.clock, self.faults = stack, clock, faults
        # The function that is running, how many invocations in a row led to it, and its instance.
        self.caller, self.chain, self.instance = None, 0, None
        self.calls, self.bill = Counter(), Counter()
        self.mistakes = []
        self.table, self.sqs = Table(self), Sqs(self)
        self.scheduler, self.secrets = Scheduler(self), Secrets(self)
        self._services = {
            "dynamodb": self.table,
            "sqs": self.sqs,
            "scheduler": self.scheduler,
            "secretsmanager": self.secrets,
        }
        # moto is not atomic across threads.
        self._lock = threading.RLock()

    def client(self, service, config=None):
        """Stands in for `boto3.client`."""
        return _Client(partial(self._call, service))

    def _call(self, service, method, **request):
        operation = _operations(service)[method]
        with self._lock:
            self.calls[self.caller, operation.name] += 1
            try:
                validate_parameters(request, operation.input_shape)
                if self.caller:
                    self._authorize(service, operation.name, request)
                    if self.faults.outages & {service, operation.name}:
                        raise ReadTimeoutError(endpoint_url=service)
                return getattr(self._services[service], method)(request)
            except Refusal as refusal:
                raise refusal.of(operation.name) from None
            except ReadTimeoutError:
                raise
            except Exception as error:
                self.mistakes.append(f"{self.caller} called {operation.name}: {error!r}")
                raise

    def _authorize(self, service, operation, request):
        role = self.stack.functions[self.caller]["Role"]
        for name, resource in self._services[service].needs(operation, request):
            action = name if ":" in name else f"{service}:{name}"
            require(self.stack.allows(role, action, resource), f"{action} on {resource} is denied")


class _Client:
    # It has no connections to look after.
    meta = SimpleNamespace(events=SimpleNamespace(register=lambda *_: None))
    _endpoint = SimpleNamespace(http_session=SimpleNamespace(_verify=False))

    def __init__(self, call):
        self._call = call

    def __getattr__(self, method):
        return partial(self._call, method)


@cache
def _operations(service):
    model = botocore.session.get_session().get_service_model(service)
    return {xform_name(name): model.operation_model(name) for name in model.operation_names}
