"""Appointment reminders that are moved by their key and erased by their tag, with no ids to keep.

Start `duetime serve`, and then in the same folder: python examples/reminder.py
"""

from datetime import timedelta

from endpoint import register

from duetime import Client, Delivery


def send(delivery: Delivery) -> None:
    print(f"Reminder: {delivery.payload['text']}")


def remind(appointment: int, text: str, delay: timedelta) -> str:
    """A second call for the same appointment replaces the reminder that is waiting."""
    ticket = duetime.run(
        "example/remind",
        {"text": text},
        delay=delay,
        key=f"example-appointment:{appointment}",
        tags=["example-patient:7"],
        expire_after=timedelta(hours=1),
    )
    return ticket.job_id


with Client() as duetime:
    register(duetime, "example/remind", send)

    booked = remind(41, "the dentist", timedelta(days=30))
    remind(42, "the optician", timedelta(days=60))

    moved = remind(41, "the dentist, sooner", timedelta(seconds=1))
    print(f"The same job was moved: {moved == booked}")
    duetime.jobs.wait(moved, timeout=30)

    # The patient leaves. The reminder that was sent and the one that waits both go.
    print(f"Erased {duetime.jobs.bulk('delete', tag='example-patient:7').changed} reminders")
