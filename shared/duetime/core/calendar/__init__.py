"""When a schedule fires: cron, steps, time zones and daylight saving."""
