"""The HTTP API: one table of routes over the use cases, for both runtimes."""
