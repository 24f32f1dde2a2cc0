"""The places where an app runs, each on a loopback port. Each yields its `--target`."""

import json
import socket
import threading
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from types import ModuleType
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

FUNCTION = "arn:aws:lambda:us-east-1:123456789012:function:shop"


class _Server(ThreadingMixIn, WSGIServer):
    request_queue_size = 128
    daemon_threads = True


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def wsgi_server(application):
    with _Server(("127.0.0.1", 0), _Quiet) as server:
        server.set_app(application)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def in_fastapi(app):
    import fastapi
    import uvicorn

    api = fastapi.FastAPI()
    api.mount("/duetime", app.asgi)
    server = uvicorn.Server(uvicorn.Config(api, log_config=None))
    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/duetime/"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def in_django(app):
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    urls = ModuleType("urls")
    urls.urlpatterns = [path("duetime/<path:action>", app.django_view)]
    settings.configure(
        ROOT_URLCONF=urls,
        ALLOWED_HOSTS=["127.0.0.1"],
        SECRET_KEY="for-tests",
        LOGGING_CONFIG=None,
        MIDDLEWARE=[
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
        ],
    )
    with wsgi_server(get_wsgi_application()) as url:
        yield f"{url}/duetime"


def lambda_service(app):
    """Lambda's Invoke route, as a WSGI application."""

    def invoke(environ, start_response):
        event = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
        try:
            result, headers = app.lambda_handler(event, None), []
        except Exception as error:
            result = {"errorType": type(error).__name__, "errorMessage": str(error)}
            headers = [("X-Amz-Function-Error", "Unhandled")]
        start_response("200 OK", headers)
        return [json.dumps(result).encode()]

    return invoke
