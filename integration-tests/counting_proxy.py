"""A loopback proxy that passes bytes on unchanged and notes the HTTP requests among them."""

import re
import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from s3_server import LOOPBACK

REQUEST_LINE = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) (/\S*) HTTP/1\.1\r\n")


@contextmanager
def counting_proxy(endpoint: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Yields the proxy's endpoint, and a growing list of each request's method and path."""
    requests: list[tuple[str, str]] = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            address = (LOOPBACK, urlsplit(endpoint).port)
            with socket.create_connection(address) as server, suppress(ConnectionError):
                for each in (self.request, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while True:
                    source = select.select([self.request, server], [], [])[0][0]
                    if not (data := source.recv(1 << 20)):
                        return
                    # A client starts each request with a write of its own.
                    if source is self.request and (line := REQUEST_LINE.match(data)):
                        requests.append((line[1].decode(), line[2].decode()))
                    (server if source is self.request else self.request).sendall(data)

    with socketserver.ThreadingTCPServer((LOOPBACK, 0), Relay) as proxy:
        proxy.daemon_threads = True
        proxy.socket.listen(socket.SOMAXCONN)  # A scan opens many connections at once.
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{proxy.server_address[1]}", requests
        finally:
            proxy.shutdown()
