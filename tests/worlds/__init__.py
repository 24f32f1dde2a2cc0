"""A whole installation on a stepped clock, so that one scenario runs on each runtime."""
