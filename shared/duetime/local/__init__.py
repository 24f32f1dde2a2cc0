"""The runtime for one machine: a SQLite file, a timer and an HTTP server in one process."""
