"""A real MinIO server on loopback, a proxy that watches its requests, and the command pointed at them.

HIVELET=target/debug/hivelet MINIO=path/to/minio pytest tests/s3
"""

import contextlib
import http.client
import http.server
import itertools
import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import boto3
import botocore.config
import pytest

HIVELET = str(Path(os.environ.get("HIVELET", "target/debug/hivelet")).resolve())
KEY, SECRET = "test-access-key", "test/secret+key"


class Minio:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.url = folder, f"http://127.0.0.1:{self.port}"
        self.client = boto3.client(
            "s3",
            endpoint_url=self.url,
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            region_name="us-east-1",
            config=botocore.config.Config(retries={"max_attempts": 1}, proxies={}, defaults_mode="legacy"),
        )
        self.process = None

    def start(self):
        variables = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_BROWSER": "off"}
        variables |= {"MINIO_UPDATE": "off", "MINIO_CI_CD": "on", "HOME": str(self.folder), "PATH": os.environ["PATH"]}
        command = [os.environ.get("MINIO", "minio"), "server", "--address", f"127.0.0.1:{self.port}", "data"]
        self.process = subprocess.Popen(command, cwd=self.folder, env=variables, stdout=subprocess.DEVNULL)
        for _ in range(600):
            with contextlib.suppress(Exception):
                return self.client.list_buckets()
            time.sleep(0.1)
        raise TimeoutError("MinIO did not start")

    def stop(self):
        self.process.kill()
        self.process.wait()


class Proxy(http.server.ThreadingHTTPServer):
    """Passes requests on to MinIO. `before` is called with each, and drops the connection by returning true.

    One that it `refuses` goes on unsigned, so MinIO denies it.
    """

    request_queue_size = 256

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target, self.url = port, f"http://127.0.0.1:{self.server_port}"
        self.before = lambda method, path: False
        self.refuses = lambda path: False
        self.fetches = []

    def handle_error(self, *_):
        """Clients and servers are killed on purpose."""


class Relay(http.server.BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.before(self.command, self.path):
            return
        if self.server.refuses(self.path):
            del self.headers["Authorization"]
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.target)) as minio:
            minio.request(self.command, self.path, body, dict(self.headers))
            answer = minio.getresponse()
            contents = answer.read()
        if "Range" in self.headers:
            self.server.fetches.append(len(contents))
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(contents)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


class Bucket:
    """A new bucket and a new warehouse. In a statement or an argument, `s3://@` stands for the bucket."""

    numbers = itertools.count()

    def __init__(self, minio, folder, endpoint):
        self.name, self.client = f"bucket-{next(self.numbers)}", minio.client
        self.folder = folder / self.name
        self.folder.mkdir()
        self.client.create_bucket(Bucket=self.name)
        self.variables = {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
        self.variables |= {"AWS_METADATA_ENDPOINT": endpoint, "HOME": str(self.folder)}

    def start(self, *arguments, **variables):
        command = [HIVELET, "-S", "--warehouse", "warehouse"]
        command += [argument.replace("://@", f"://{self.name}") for argument in arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.variables | variables, **pipes)

    def run(self, *arguments):
        process = self.start(*arguments)
        output, messages = process.communicate()
        assert process.returncode == 0, messages
        return output

    def sql(self, script):
        return self.run("-e", script)

    def failure(self, *arguments, **variables):
        process = self.start(*arguments, **variables)
        output, messages = process.communicate(timeout=60)
        assert process.returncode == 1, output + messages
        return messages

    def put(self, key, contents=b""):
        self.client.put_object(Bucket=self.name, Key=key, Body=contents)

    def sizes(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return {found["Key"]: found["Size"] for page in pages for found in page.get("Contents", [])}

    def keys(self):
        """All but the trash."""
        return sorted(key for key in self.sizes() if not key.startswith(".hivelet-trash/"))

    def uploads(self):
        return self.client.list_multipart_uploads(Bucket=self.name).get("Uploads", [])


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    server = Minio(tmp_path_factory.mktemp("minio"))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def proxy(minio):
    with Proxy(minio.port) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.fixture
def bucket(minio, tmp_path):
    return Bucket(minio, tmp_path, minio.url)


@pytest.fixture
def watched(minio, proxy, tmp_path):
    """Makes buckets that the command reaches through the proxy."""
    return lambda: Bucket(minio, tmp_path, proxy.url)
