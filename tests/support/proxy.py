"""An HTTP proxy on loopback that counts requests and can spoil them."""

import http.client
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Proxy(ThreadingHTTPServer):
    """`fault(method, path, headers)` may answer "busy" for a 503, "accept" for a 200 without
    asking the server, "drop" to lose the server's reply, or a status, a body and any
    headers. It may look at `body`, that of the request. `tls` is a certificate's file and its
    key's."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target_port, tls=None):
        super().__init__(("127.0.0.1", 0), Forwarder)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.target_port = target_port
        self.fault = None
        self.rewrite = lambda path: path  # before the server gets it
        self.body = b""
        self.requests = []  # (method, path, bytes sent and received)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = [b""]
        while not chunks[-1].startswith(b"0\r"):
            head = self.rfile.readline()
            chunks.append(head + self.rfile.read(int(head, 16) + 2))
        return b"".join(chunks)

    def forward(self):
        body = self.read_body()
        del self.headers["Expect"]
        self.server.body = body
        fault = self.server.fault and self.server.fault(self.command, self.path, self.headers)
        if isinstance(fault, tuple):
            return self.reply(fault[0], [("Content-Length", len(fault[1])), *fault[2:]], fault[1])
        if fault in ("busy", "accept"):
            return self.reply(503 if fault == "busy" else 200, [("Content-Length", "0")], b"")
        target = http.client.HTTPConnection("127.0.0.1", self.server.target_port, timeout=60)
        target.request(self.command, self.server.rewrite(self.path), body, dict(self.headers))
        answer = target.getresponse()
        content = answer.read()
        target.close()
        self.server.requests.append((self.command, self.path, len(body) + len(content)))
        if fault == "drop":
            self.close_connection = True
            return None
        length = answer.getheader("Content-Length", "0") if self.command == "HEAD" else len(content)
        framing = ("content-length", "transfer-encoding", "connection")
        headers = [header for header in answer.getheaders() if header[0].lower() not in framing]
        return self.reply(answer.status, [*headers, ("Content-Length", length)], content)

    def reply(self, status, headers, content):
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward
