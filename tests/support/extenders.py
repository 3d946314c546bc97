"""An HTTP server that plays scheduler extenders."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Extenders(ThreadingHTTPServer):
    """Serves /NAME/VERB with `answers[NAME, VERB](request)`: JSON, raw bytes, or an HTTP status."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.calls = {}, []

    def url(self, name, scheme="http"):
        return f"{scheme}://127.0.0.1:{self.server_port}/{name}"

    def handle_error(self, request, client_address):
        pass  # the operator hangs up on replies that are too slow or too long


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = tuple(self.path.strip("/").split("/"))
        self.server.calls.append((request["binding"]["metadata"]["namespace"], *route))
        answer = self.server.answers[route](request)
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server:
        yield server
        server.shutdown()
