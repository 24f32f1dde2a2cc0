"""The engine: it looks at what is due, begins attempts, and stores how they went.

`engine` is the way in. It calls `firing` for a schedule, `starting` for a job and `results` for
an outcome. They all write through `saving`, which keeps jobs, schedules and the ledger in step.
"""
