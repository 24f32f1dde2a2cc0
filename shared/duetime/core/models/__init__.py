"""What users send and see: the request and reply of every route, shared with the client."""
