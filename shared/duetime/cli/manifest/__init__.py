"""Schedules as code: the YAML file of `duetime apply` and `duetime export`."""
