"""The app that the tests run in every way. What a function returns shows in its job."""

import asyncio
import threading
from datetime import date

from pydantic import BaseModel

from duetime import App, Delivery, NonRetryable

app = App(name="shop")
meeting = threading.Barrier(40)


class Reminder(BaseModel):
    user: int
    day: date = date(2027, 3, 1)


class Gone(NonRetryable):
    pass


@app.action("mail/remind")
async def remind(payload: Reminder, delivery: Delivery):
    await asyncio.sleep(0)
    loop = id(asyncio.get_running_loop())
    return {"user": payload.user, "year": payload.day.year, "as": delivery.action, "loop": loop}


@app.action("mail/flaky", retry={"max_attempts": 3, "delay_seconds": 0})
def flaky(delivery: Delivery):
    if delivery.attempt == 1:
        raise ConnectionError("the mail server is down")


@app.action("mail/refuse", retry={"delay_seconds": 0})
def refuse():
    raise Gone("the user has left")


@app.action("mail/meet", retry={"max_attempts": 1}, limits={"concurrency": 50})
def meet():
    """It returns only if 40 calls are blocked in it at once."""
    meeting.wait(timeout=30)


@app.schedule("digest", cron="0 9 1 1 *", timezone="Europe/Paris")
def digest():
    return remind.enqueue(Reminder(user=8)).job_id
