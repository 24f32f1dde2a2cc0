import subprocess
import sys
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import pytest
from pydantic import BaseModel, Field

from duetime import App, Client, Invalid
from duetime.app.hosting import host
from duetime.app.redirection import current_client, enqueue_to
from duetime.client.transport import InProcess
from tests.cli.conftest import duetime, terminal  # noqa: F401
from tests.docs.pages import ROOT


class Order(BaseModel, strict=True):
    order_id: int = Field(alias="orderId")
    lines: tuple[int, ...] = ()


@dataclass
class Point:
    x: int


@pytest.fixture
def app(local):
    return App(Client(key=local.key, transport=InProcess(local.handle, lambda: None)))


@pytest.mark.parametrize(
    ("kind", "payload"),
    [(Order, Order(orderId=1, lines=(2,))), (list[Point], [Point(1)]), (int | None, None)],
)
def test_a_payload_arrives_as_its_type(app, local, kind, payload):
    received = []

    @app.action("shop/ship")
    def ship(order: kind):
        received.append(order)

    host(app, local.installation, "shop")
    ship.enqueue(payload, delay=timedelta(hours=1))
    local.advance("59m")
    assert received == []
    local.advance("1m")
    assert received == [payload]


def test_a_payload_that_does_not_fit_is_refused_when_it_is_enqueued(app, local):
    @app.action("shop/ship")
    def ship(order: Order):
        return order.order_id

    with pytest.raises(Invalid, match=r"payload\.orderId"):
        ship.enqueue({"id": 1})
    assert (local.items("/jobs"), ship(Order(orderId=4))) == ([], 4)


def test_a_mistake_in_a_definition_is_raised_there(app):
    app.schedule("a", every="1h")(lambda: None)
    with pytest.raises(Invalid, match="already"):
        app.action("schedule/a")(lambda: None)
    with pytest.raises(Invalid, match="write service/action"):
        app.action("send")
    with pytest.raises(TypeError, match="make text a field"):
        app.action("chat/send")(lambda user, text: None)


def test_hosting_again_follows_the_apps_schedules_and_leaves_others(app, local):
    ran = []
    count = app.action("shop/count", timeout_seconds=5)(lambda payload: ran.append(payload))
    app.schedule("old", "old", every="1h")(app.schedule("kept", "kept", every="1h")(count))
    local.put("/schedules/theirs", action="system/echo", every="1h")
    host(app, local.installation, "shop")
    local.advance("30m")
    del app.schedules["old"]
    host(app, local.installation, "shop")
    local.advance("30m")
    assert [each["scheduleId"] for each in local.items("/schedules")] == ["kept", "theirs"]
    assert (ran, local.get("/actions/shop/count")["timeoutSeconds"]) == (["kept"], 5)


def test_redirections_may_end_in_any_order():
    first, second = enqueue_to("first"), enqueue_to("second")
    first.__enter__()
    with second:
        assert App().client == "second"
        first.__exit__(None, None, None)
        assert App().client == "second"
    assert current_client() is None


def test_apply_prunes_an_app_and_names_its_mistakes(duetime, local, monkeypatch):  # noqa: F811
    monkeypatch.setattr(sys, "path", [*sys.path])
    start = "from duetime import App\napp = App(name='shop')\n"
    for module, line in {
        "v1": "app.schedule('a', '${TEXT}', every='1h')(lambda text: None)",
        "v2": "app.action('mail/send')(lambda: None)",
        "v3": "app.schedule('a', cron='0 25 * * *')(lambda: None)",
    }.items():
        Path(f"{module}.py").write_text(start + line)
    target = "--target 'https://shop.example/hooks/?token=t'"
    duetime(f"apply v1:app {target}")
    assert local.get("/schedules/a")["payload"] == "${TEXT}"
    assert duetime(f"apply v2:app {target} --prune").endswith("1 created, 2 deleted\n")
    url = local.get("/actions/mail/send")["target"]["url"]
    assert url == "https://shop.example/hooks/mail/send?token=t"
    assert "v3:app: a: cron" in duetime.error(f"apply v3:app {target}")
    assert "give --target" in duetime.error("apply v1:app")
    assert "not a duetime.App" in duetime.error(f"apply v1:App {target}")
    assert "--target takes" in duetime.error("apply v1:app --target shop.example")


TYPED = """
from datetime import timedelta
from duetime import App, Client, Delivery
from pydantic import BaseModel

class Reminder(BaseModel):
    user: int

app = App()

@app.action("mail/remind")
async def remind(payload: Reminder, delivery: Delivery) -> None: ...

@app.schedule("digest", cron="0 9 * * *")
def digest() -> int: return 1

@app.schedule("tidy", every=timedelta(hours=1))
@app.action("disk/tidy", timeout_seconds=timedelta(minutes=5))
def tidy(delivery: Delivery) -> None: ...

remind.enqueue(Reminder(user=7), delay=timedelta(hours=1))
digest.enqueue(delay="1h")
tidy.enqueue()
number: int = digest()
remind.enqueue(7)  # wrong
remind.enqueue()  # wrong
remind.enqueue(Reminder(user=7), dealy="1h")  # wrong
digest.enqueue(Reminder(user=7))  # wrong
text: str = digest()  # wrong
Client().schedules.put("s", "a/b", overlap="sometimes")  # wrong
"""


def test_mypy_checks_what_is_enqueued(tmp_path, pytestconfig):
    (tmp_path / "typed.py").write_text(TYPED)
    cache = pytestconfig.cache.mkdir("mypy")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", cache, tmp_path / "typed.py"]
    report = subprocess.run(mypy, cwd=ROOT, capture_output=True, text=True).stdout
    refused = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    assert refused == {n for n, line in enumerate(TYPED.split("\n"), 1) if "wrong" in line}, report
