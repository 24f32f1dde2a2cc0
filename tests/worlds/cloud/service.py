"""What the simulated services share."""

from botocore.exceptions import ClientError


class Refusal(Exception):
    """An error reply from AWS."""

    def __init__(self, code, **fields):
        super().__init__(code)
        self.code, self.fields = code, fields

    def of(self, operation):
        """As botocore raises it."""
        reply = {"Error": {"Code": self.code}, "ResponseMetadata": {"RetryAttempts": 0}}
        return ClientError(reply | self.fields, operation)


class Mistake(Exception):
    """A request that AWS would never accept. It fails the test, whatever the caller makes of it."""


def require(condition, complaint):
    if not condition:
        raise Mistake(complaint)


class Service:
    """A method for each operation, and `needs` for the IAM actions and resources of a request."""

    def __init__(self, account):
        self.account = account
        self.stack, self.clock, self.bill = account.stack, account.clock, account.bill
        self._just_failed = False

    @property
    def faults(self):
        return self.account.faults

    def fault(self, *faults):
        """One of these, by chance. The next request is spared, so a retry always gets through."""
        spared, self._just_failed = self._just_failed or not self.account.caller, False
        fault = None if spared else next(filter(self.faults.strikes, faults), None)
        self._just_failed = fault is not None
        return fault
