"""Duetime calls your endpoint at the right time, once or on a schedule, and keeps the record."""
