"""A state machine that tries to break the promises.

`machine` draws what happens. `people` and `targets` act it out, `tap` watches each commit and
brings the faults, and `model` and `invariants` judge.
"""
