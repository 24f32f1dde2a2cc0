"""For your tests: the real engine on a clock that you step, with no files and no network."""

from duetime.testing.sandbox import Sandbox

__all__ = ["Sandbox"]
