"""The engine: it looks at what is due, begins attempts, and stores how they went.

`engine` is the way in. It calls `starting` for what is due and `outcomes` for an answer. Those
change jobs and schedules through `transitions`, which has `apply` write what the rules decide.
`flow/` holds due jobs back, and `maintenance/` deals with what goes wrong or is deleted.
"""
