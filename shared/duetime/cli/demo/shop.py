"""What the demo runs: a tea shop's background work, made with the ordinary client."""

from duetime.client import Client


def open_for_business(client: Client, endpoint: str) -> None:
    _actions(client, endpoint)
    _schedules(client)
    _jobs(client)
    _works(client)
    client.keys.create("editor", name="Storefront")
    client.keys.create("viewer", name="Support desk")


def _actions(client: Client, endpoint: str) -> None:
    for name in ("orders/poll", "search/reindex", "crm/export", "reports/build", "db/backup"):
        client.actions.put(name, f"{endpoint}/{name}")
    for name, attempts in (("stock/sync", 2), ("mail/send", 5)):
        retry = {"maxAttempts": attempts, "delaySeconds": 1, "backoff": 2}
        client.actions.put(name, f"{endpoint}/{name}", retry=retry)
    client.actions.put("site/generate", f"{endpoint}/site/generate", shared=True)


def _schedules(client: Client) -> None:
    put = client.schedules.put
    put("new-orders", "orders/poll", {"channel": "web"}, every="2s")
    put("stock-levels", "stock/sync", {"warehouse": "Rotterdam", "full": False}, every="4s")
    put("search-index", "search/reindex", {"index": "products"}, every="6s")
    put("crm-export", "crm/export", {"list": "customers"}, every="3s", max_failure_before_pause=3)
    put("sales-report", "reports/build", cron="0 9 * * MON-FRI", timezone="Europe/Paris")
    put("nightly-backup", "db/backup", cron="30 2 * * *", timezone="America/New_York")
    put("month-end", "reports/build", {"report": "ledger"}, cron="0 18 L * *")
    put("newsletter", "mail/send", {"template": "weekly"}, cron="0 10 * * SAT", enabled=False)
    for id in ("stock-levels", "sales-report", "nightly-backup"):
        client.schedules.run(id)


def _jobs(client: Client) -> None:
    for template, delay in (("receipt", "0s"), ("basket-reminder", "20m"), ("review", "3d")):
        payload = {"to": "customer@example.com", "template": template, "order": 1042}
        client.jobs.create("mail/send", payload, delay=delay)


def _works(client: Client) -> None:
    """The shop's own work, and that of a customer who pays for each run."""
    client.tenants.put("acme", plan="standard")
    for owner, id, name in (
        (client, "tea-guide", "Guide to green teas"),
        (client.within("acme"), "price-list", "Wholesale price list"),
    ):
        owner.works.put(id, "site/generate", name=name, last_request_data={"topic": name})
        owner.works.put_schedule(id, cadence="hourly", billing_mode="usage")
        owner.works.run(id)
