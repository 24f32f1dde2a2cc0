import pytest

from tests.worlds.world import User


class Customer(User):
    """The owner of a tenant whose works use the operator's shared generator."""

    def work(self, id="blog", **schedule):
        """Makes a work and, given any terms, its schedule."""
        self.put(f"/works/{id}", action="site/generate", lastRequestData={"topic": id})
        return self.set(id, **schedule) if schedule else None

    def set(self, id="blog", **schedule):
        return self.put(f"/works/{id}/schedule", **schedule)["schedule"]

    def refusal(self, id="blog", **schedule):
        answer = self.call("PUT", f"/works/{id}/schedule", schedule)
        assert answer.status == 400, answer.text
        return answer.error["code"]

    def schedule(self, id="blog"):
        return self.get(f"/works/{id}/schedule")["schedule"]

    def run(self, id="blog", headers=()):
        return self.call("POST", f"/works/{id}/schedule/run", headers=headers)

    def move_to(self, plan):
        self.world.put(f"/tenants/{self.tenant}", plan=plan)

    @property
    def charges(self):
        return [entry["amountCents"] for entry in self.items("/usage")]

    @property
    def notices(self):
        return [notification["type"] for notification in self.items("/notifications")]


@pytest.fixture
def acme(world):
    """On the standard plan: five schedules, daily at the fastest."""
    world.action("site/generate", shared=True)
    return Customer(world, world.member("acme", plan="standard").key, "acme")


@pytest.fixture
def long_work(world, acme):
    """The generator reports by callback."""
    world.action("site/generate", shared=True, completion="callback")
