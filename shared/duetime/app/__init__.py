"""`App`: Python functions as actions and schedules, wherever the application runs."""

from duetime.app.action import Action
from duetime.app.app import App

__all__ = ["Action", "App"]
