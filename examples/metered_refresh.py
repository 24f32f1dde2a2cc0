"""One generator that refreshes every customer's content, with each run billed by their plan.

Start `duetime serve`, and then in the same folder: python examples/metered_refresh.py
"""

from endpoint import register

from duetime import Client, Delivery, Invalid


def generate(delivery: Delivery) -> None:
    print(f"Refreshing {delivery.payload['workId']} for {delivery.tenant_id}")


with Client() as duetime:
    register(duetime, "example/generate", generate, shared=True)

    for tenant, plan in {"example-cafe": "free", "example-bank": "premium"}.items():
        duetime.tenants.put(tenant, plan=plan)
        customer = duetime.within(tenant)
        customer.works.put("news", "example/generate", last_request_data={"topic": "prices"})
        try:
            customer.works.put_schedule("news", cadence="hourly")
        except Invalid as refusal:
            if refusal.code != "CADENCE_NOT_ALLOWED":
                raise
            print(f"The {plan} plan has no hourly refresh, so {tenant} pays for each run")
            customer.works.put_schedule("news", cadence="hourly", billing_mode="usage")

        # Rather than wait an hour, run it once now.
        customer.jobs.wait(customer.works.run("news").job_id, timeout=30)
        print(f"{tenant} owes {customer.usage.total_cents()} cents")

        customer.works.delete("news")
