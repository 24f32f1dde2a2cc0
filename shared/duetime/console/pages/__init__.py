"""One module for each part of the console. A page reads a visit, and calls use cases."""
