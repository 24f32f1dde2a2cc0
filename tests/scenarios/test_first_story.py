"""The README's story, from a delayed action to a bill."""


def test_a_delayed_action_is_delivered_at_its_time(world):
    ticket = world.post("/service/chat/send", text="tonight", delay="10m")
    world.advance("599s")
    assert world.receiver.calls == []
    world.advance("1s")
    (call,) = world.receiver.calls
    assert (call.time, call.payload) == ("2027-03-01T08:10:00Z", {"text": "tonight"})
    assert world.job(ticket["jobId"])["status"] == "succeeded"


def test_a_schedule_of_ten_seconds_keeps_time_across_minutes(world):
    world.put("/schedules/pulse", action="chat/send", every="10s")
    start = world.clock.now()
    world.advance("5m")
    assert [call.at - start for call in world.receiver.calls] == [*range(10_000, 300_001, 10_000)]


def test_a_tenants_work_runs_on_a_shared_action_and_is_billed(world):
    world.action("site/generate", shared=True, completion="callback")
    acme = world.member("acme", plan="free")
    acme.put("/works/blog", action="site/generate", lastRequestData={"topic": "tea"})
    acme.put("/works/blog/schedule", cadence="hourly", billingMode="usage")
    world.advance("1h")
    (call,) = world.receiver.calls
    assert call.payload["request"] == {"topic": "tea"}
    assert world.report(call, "complete", historyId="h1").data["status"] == "succeeded"
    assert [entry["historyId"] for entry in acme.items("/usage")] == ["h1"]
    assert acme.get("/usage")["totalCents"] == 500
