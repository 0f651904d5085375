"""A loopback proxy before a real gateway, which notes each request and can spoil some."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

_HOP = ("connection", "transfer-encoding", "content-length", "host", "date")


@dataclass
class Exchange:
    """A hook may call `forward`, and change the answer. With no status, the line just goes dead."""

    method: str
    path: str
    headers: dict
    body: bytes
    upstream: httpx.Client
    status: int | None = None
    answer_headers: dict | None = None
    answer: bytes = b""
    cut_at: int | None = None

    @property
    def is_download(self):
        return "/candidates/" in self.path

    def forward(self):
        got = self.upstream.request(self.method, self.path, headers=self.headers, content=self.body)
        self.status, self.answer = got.status_code, got.content
        self.answer_headers = {k: v for k, v in got.headers.items() if k not in _HOP}


class Relay(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.seen, self.hook = upstream, [], Exchange.forward
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def jobs_made(self):
        made = (e for e in self.seen if e.method == "POST" and e.answer_headers)
        return {e.answer_headers.get("location") for e in made} - {None}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        length = int(self.headers.get("content-length", 0))
        if len(body := self.rfile.read(length)) < length:
            return
        headers = {k.lower(): v for k, v in self.headers.items() if k.lower() not in _HOP}
        exchange = Exchange(self.command, self.path, headers, body, self.server.upstream)
        self.server.seen.append(exchange)
        self.server.hook(exchange)
        if exchange.status:
            with suppress(ConnectionError):
                self.send_response(exchange.status)
                for name, value in (exchange.answer_headers or {}).items():
                    self.send_header(name, value)
                self.send_header("content-length", str(len(exchange.answer)))
                self.end_headers()
                self.wfile.write(exchange.answer[: exchange.cut_at])

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass
