"""An S3 server on loopback, which records its requests and can be told to fail."""

import logging
import os
import threading
from urllib.parse import quote

import pytest

KEY, SECRET, REGION = "DUMMYACCESSKEY", "dummy/secret+key", "us-east-1"


class Server:
    def __init__(self):
        from moto.core import DEFAULT_ACCOUNT_ID
        from moto.s3.models import s3_backends
        from moto.server import create_backend_app
        from werkzeug.serving import make_server

        self._app, self.backend = create_backend_app("s3"), s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self._turn = threading.Lock()  # Two requests for one object would share its position.
        self.http = make_server("127.0.0.1", 0, self._serve, threaded=True)
        self.address = f"127.0.0.1:{self.http.server_port}"
        self.reset()

    def reset(self):
        self.backend.reset()
        self.backend.create_bucket("logs", REGION)
        # Each request's method, path and bytes sent.
        self.requests = []
        # Takes a request and its response, and returns the response to send.
        self.tamper = lambda request, response: response

    def _serve(self, environ, start_response):
        from werkzeug.wrappers import Request, Response

        with self._turn:
            response = Response.from_app(self._app, environ, buffered=True)
        request = Request(environ)
        response = self.tamper(request, response)
        self.requests.append((request.method, request.path, len(response.get_data())))
        return response(environ, start_response)

    def put(self, key, content):
        self.backend.put_object("logs", key, content.encode() if type(content) is str else content)

    def keys(self):
        return sorted(self.backend.get_bucket("logs").keys)

    def url(self, key, secret=SECRET):
        """It holds the endpoint, the region and the keys, so no client looks for others."""
        options = f"endpoint_override={self.address}&scheme=http&region={REGION}"
        return f"s3://{KEY}:{quote(secret, safe='')}@logs/{key}?{options}"

    def fsspec(self):
        import s3fs

        return s3fs.S3FileSystem(
            key=KEY,
            secret=SECRET,
            endpoint_url=f"http://{self.address}",
            client_kwargs={"region_name": REGION},
            skip_instance_cache=True,
        )

    def arrow(self):
        from pyarrow.fs import S3FileSystem

        return S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region=REGION,
            endpoint_override=self.address,
            scheme="http",
        )


@pytest.fixture(scope="module")
def _server():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = Server()
        patch.setenv("AWS_ENDPOINT_URL", f"http://{server.address}")
        thread = threading.Thread(target=server.http.serve_forever)
        thread.start()
        yield server
        server.http.shutdown()
        thread.join()


@pytest.fixture
def s3(_server):
    _server.reset()
    return _server


@pytest.fixture(params=["url", "fsspec", "arrow"])
def at(request, s3):
    """A key as a location and the options that go with it, for each way to reach a store."""
    if request.param == "url":
        return lambda key: (s3.url(key), {})
    filesystem, scheme = getattr(s3, request.param)(), "s3://" * (request.param == "fsspec")
    return lambda key: (f"{scheme}logs/{key}", {"filesystem": filesystem})
