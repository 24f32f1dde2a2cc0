"""Stands in for your web application: one endpoint, on a free port of this machine."""

import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from duetime import Client, Delivery, Unauthorized


def register(duetime: Client, action: str, handle: Callable[[Delivery], Any], **more: Any) -> None:
    """Starts an endpoint that calls `handle`, and makes it the action's target."""

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                delivery = Delivery.verify(secret, body, self.headers)
            except Unauthorized:
                self.send_response_only(401)
            else:
                handle(delivery)
                self.send_response_only(204)
            self.end_headers()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
    url = f"http://127.0.0.1:{server.server_port}/"
    secret = str(duetime.actions.put(action, url, **more).signing_secret)
    threading.Thread(target=server.serve_forever, daemon=True).start()
