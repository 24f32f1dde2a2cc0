"""Copied into the bundle as the console's handler, to do what API Gateway does and ministack omits.

API Gateway takes the Cookie header out of an event's headers, and lists its parts under `cookies`.
"""

from functions import admin_api


def handler(event, context):
    if header := event["headers"].pop("cookie", None):
        event["cookies"] = header.split("; ")
    return admin_api.handler(event, context)
