"""A nightly report that outlasts its request, and so reports back when it is done.

Start `duetime serve`, and then in the same folder: python examples/nightly_report.py
"""

import threading
from datetime import timedelta

from endpoint import register

from duetime import Client, Delivery


def start(delivery: Delivery) -> None:
    """Answers at once. The job stays `running` until the thread reports."""
    threading.Thread(target=build, args=[delivery]).start()


def build(delivery: Delivery) -> None:
    try:
        for section in delivery.payload["sections"]:
            print(f"Writing {section}")
            delivery.heartbeat()
    except Exception as error:
        delivery.fail(error)
    else:
        delivery.complete({"file": f"report-{delivery.scheduled_for:%Y-%m-%d}.pdf"})


with Client() as duetime:
    silence = timedelta(minutes=10)
    register(duetime, "example/report", start, completion="callback", timeout_seconds=silence)

    nightly = duetime.schedules.put(
        "example-nightly-report",
        "example/report",
        {"sections": ["sales", "stock"]},
        cron="30 2 * * *",
        timezone="Europe/Paris",
    )
    print(f"{nightly.description}, next at {nightly.next_run_at}")

    # Rather than wait for the night, run it once now.
    job = duetime.jobs.wait(duetime.schedules.run(nightly.schedule_id).job_id, timeout=30)
    print(f"The report {job.status}: {job.result}")

    duetime.schedules.delete(nightly.schedule_id)
