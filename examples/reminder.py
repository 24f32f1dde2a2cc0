"""A reminder that arrives later, and one that is called off.

Start `duetime serve`, and then in the same folder: python examples/reminder.py
"""

from datetime import timedelta

from endpoint import register

from duetime import Client, Delivery


def remind(delivery: Delivery) -> None:
    print(f"Reminder: {delivery.payload['text']}")


with Client() as duetime:
    register(duetime, "example/remind", remind)

    tea = duetime.run("example/remind", {"text": "the tea is ready"}, delay=timedelta(seconds=1))
    dentist = duetime.run("example/remind", {"text": "the dentist"}, delay=timedelta(days=30))

    print(f"The dentist's reminder is {duetime.jobs.cancel(dentist.job_id).status}")
    print(f"The tea's reminder {duetime.jobs.wait(tea.job_id, timeout=30).status}")
