"""The runtime for one machine: a SQLite file, a timer, an HTTP server and a sending process."""

LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"
