"""When a schedule fires.

A `Timing` is what the user set. Its pattern (cron, step or rule) lists days and their times of day.
Business days drop or move those days, the zone's clock turns them into a series of instants, and a
`Recurrence` answers the engine's questions about that series.
"""
