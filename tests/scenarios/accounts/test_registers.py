"""The operator's registers: tenants, plans and providers."""


def test_the_default_tenant_and_three_plans_exist_from_the_start(world):
    assert [(each["tenantId"], each["plan"]) for each in world.items("/tenants")] == [
        ("default", None)
    ]
    assert [list(plan.values()) for plan in world.items("/plans?limit=2")] == [
        ["free", 1, ["weekly", "monthly"], 500, 1000],
        ["premium", 15, ["hourly", "daily", "weekly", "monthly"], 500, 100_000],
        ["standard", 5, ["daily", "weekly", "monthly"], 500, 10_000],
    ]


def test_a_shipped_plan_can_be_replaced_and_is_listed_once(world):
    world.put("/plans/free", maxWorks=2, cadences=["Monthly", "daily", "daily"], usagePriceCents=9)
    free, *others = world.items("/plans")
    assert (free["maxWorks"], free["cadences"], len(others)) == (2, ["daily", "monthly"], 2)


def test_a_tenants_field_left_out_keeps_its_value_and_null_clears_it(world):
    world.put("/tenants/acme", plan="free", notifyAction="ops/page")
    assert world.put("/tenants/acme", plan="premium")["notifyAction"] == "ops/page"
    assert world.put("/tenants/acme", notifyAction=None)["plan"] == "premium"
    tenant = world.put("/tenants/acme", plan=None)
    assert (tenant["plan"], tenant["notifyAction"]) == (None, None)


def test_an_unknown_plan_makes_no_tenant(world):
    assert world.call("PUT", "/tenants/acme", {"plan": "gold"}).error["field"] == "plan"
    assert world.call("GET", "/tenants/acme").status == 404


def test_an_owner_sets_its_notify_action_but_not_its_plan(acme):
    for plan in ("premium", None):
        assert acme.call("PUT", "/tenants/acme", {"plan": plan}).status == 403
    assert acme.call("PUT", "/tenants/acme", {"notifyAction": "ops/page"}).status == 400
    acme.action("ops/page")
    assert acme.put("/tenants/acme", notifyAction="ops/page")["plan"] == "standard"


def test_a_change_of_plan_that_races_an_activation_keeps_the_count(world, acme):
    world.before_commit(lambda: acme.work(cadence="daily"), "tenant/")
    tenant = world.put("/tenants/acme", plan="premium")
    assert (tenant["plan"], tenant["activeSchedules"]) == ("premium", 1)


def test_a_capabilitys_providers_are_replaced_whole(world):
    world.put("/providers/ai", providers=["old"])
    world.put("/providers/ai", providers=["anthropic", "local", "anthropic"])
    assert world.items("/providers") == [{"capability": "ai", "providers": ["anthropic", "local"]}]
