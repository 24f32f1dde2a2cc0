"""The five Lambda functions. Each file is wiring only, and its `handler` is the way in."""
