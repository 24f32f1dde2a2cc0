"""A simulated AWS account, built from the synthesized template, that runs the real handlers.

The table, queues, schedule group and secret are moto's. They are called in process, and with what
moto leaves out put around them: time, index lag, faults, IAM, billing, and stricter checks.

In `CloudWorld` everything is instant and happens in turn. `ConcurrentCloud` adds durations,
concurrency and a new account's limits, on virtual time.
"""
