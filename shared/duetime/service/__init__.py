"""The use cases and the engine, written against the ports in `ports`."""
