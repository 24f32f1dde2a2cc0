"""HTTP deliveries from a second process, so that a server can use a second core.

`parent` is the sender that the engine calls, and `child` is the program that it starts. The child
runs the ordinary `HttpSender`. It stores nothing, and ends as soon as its parent does.
"""
