"""A state machine that tries to break the promises.

`machine` draws what happens, and `simulation` has `users` and `targets` do it. `fault_injector`
reports each commit and makes some fail. `model` and `invariants` check the result.
"""
