"""One schedule, as its scenarios drive it. Every world starts on a Monday at 08:00 UTC."""

PATH = "/schedules/report"


def at(clock, day=1):
    return f"2027-03-{day:02}T{clock}{':00' * (len(clock) == 5)}Z"


def clocks(times):
    return [time[11:19].removesuffix(":00") for time in times]


class Driver:
    def __init__(self, world):
        self.world, self.spec = world, {"action": "chat/send"}

    def put(self, **changes):
        """Saves the earlier spec with these changes."""
        self.spec |= changes
        return self.world.put(PATH, **self.spec)

    def put_slow(self, **changes):
        """With an action whose jobs run until `finish`."""
        self.world.action("site/build", completion="callback", timeoutSeconds=86_400)
        return self.put(action="site/build", **changes)

    def finish(self, call=-1):
        """Completes a delivery, and lets what waited for it start."""
        answer = self.world.report(self.world.receiver.calls[call], "complete")
        self.world.advance()
        return answer

    def post(self, verb, **body):
        return self.world.post(f"{PATH}/{verb}", **body)

    def backfill(self, start, end):
        return self.post("backfill", **{"from": start, "to": end})

    def delete(self):
        return self.world.delete(PATH)

    def __getitem__(self, field):
        return self.world.get(PATH)[field]

    def jobs(self, status=None):
        """Earliest occurrence first."""
        query = f"&status={status}" if status else ""
        jobs = self.world.items(f"/jobs?scheduleId=report{query}")
        return sorted(jobs, key=lambda job: job["scheduledFor"])

    @property
    def statuses(self):
        return [job["status"] for job in self.jobs()]

    @property
    def delivered(self):
        """The time of day at which each delivery came."""
        return clocks(self.world.receiver.times)

    @property
    def occurrences(self):
        """The time of day that each delivery was scheduled for."""
        return clocks(call.scheduled_for for call in self.world.receiver.calls)

    @property
    def notifications(self):
        return [notification["type"] for notification in self.world.items("/notifications")]
