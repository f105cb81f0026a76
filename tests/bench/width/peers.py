"""An editor, an MCP client and a browser, as far as timing needs them."""

from __future__ import annotations

import http.client
import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scratch import Scratch


class Piped:
    """JSON-RPC with `rgt lsp`, which frames messages with a header, or with `rgt mcp`, which has one a line."""

    def __init__(self, process: subprocess.Popen[bytes], has_headers: bool) -> None:
        assert process.stdin and process.stdout
        self.input, self.output, self.has_headers, self.count = process.stdin, process.stdout, has_headers, 0

    def send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) if self.has_headers else body + b"\n")
        self.input.flush()

    def receive(self) -> Any:
        line = self.output.readline()
        return json.loads(self.output.read(int(line.split()[1]) + 2) if self.has_headers else line)

    def call(self, method: str, **params: object) -> Any:
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        while "method" in (answer := self.receive()):
            if "id" in answer:
                self.send(id=answer["id"], result=None)
        if "error" in answer or isinstance(answer["result"], dict) and answer["result"].get("isError"):
            raise RuntimeError(f"{method}: {answer}")
        return answer["result"]


@contextmanager
def started(scratch: Scratch, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(["rgt", *arguments], cwd=scratch.work, env=scratch.env, stdin=pipe, stdout=pipe) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def editor(scratch: Scratch) -> Iterator[Piped]:
    with started(scratch, "lsp") as process:
        server = Piped(process, has_headers=True)
        server.call("initialize", capabilities={}, rootUri=scratch.work.as_uri())
        server.send(method="initialized", params={})
        yield server


@contextmanager
def assistant(scratch: Scratch) -> Iterator[Piped]:
    with started(scratch, "mcp") as process:
        server = Piped(process, has_headers=False)
        server.call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "wide", "version": "1"})
        server.send(method="notifications/initialized")
        yield server


class Browser:
    def __init__(self, origin: str, token: str) -> None:
        self.connection = http.client.HTTPConnection(origin.removeprefix("http://"))
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def fetch(self, path: str, body: dict[str, object] | None = None) -> bytes:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        self.connection.request(method, path, content, self.headers)
        response = self.connection.getresponse()
        text = response.read()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {text!r}")
        return text


@contextmanager
def browser(scratch: Scratch) -> Iterator[Browser]:
    with started(scratch, "ui", "--json", "--port", "0") as process:
        assert process.stdout
        opened = json.loads(process.stdout.readline())
        yield Browser(opened["origin"], opened["token"])
