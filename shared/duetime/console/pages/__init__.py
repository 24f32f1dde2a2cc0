"""One module for each part of the console. A view reads a request, and calls use cases."""
