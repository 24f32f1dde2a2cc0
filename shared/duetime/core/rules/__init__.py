"""The decisions, as pure functions from records and a time to new records."""
