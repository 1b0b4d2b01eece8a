"""The read side of Confluent's schema registry API, on loopback."""

import base64
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro

TICKET = {
    "type": "record",
    "name": "Ticket",
    "namespace": "helpdesk",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "subject", "type": ["null", "string"]},
        {"name": "body", "type": "string"},
    ],
}


def framed(schema_id, body):
    return b"\0" + schema_id.to_bytes(4) + body


def avro(schema, record, named=None):
    body = io.BytesIO()
    fastavro.schemaless_writer(body, fastavro.parse_schema(schema, named), record)
    return body.getvalue()


class SchemaRegistry:
    """Set `status` to make every answer an error, and `login` to require USER:PASSWORD."""

    def __init__(self):
        self.pages, self.asked = {}, []
        self.status = self.login = None
        self.port = 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def add(self, schema_id, schema, subject=None, **extras):
        """As in the real one, `schemaType` is left out for Avro."""
        page = {"schema": schema if isinstance(schema, str) else json.dumps(schema), **extras}
        self.pages[f"/schemas/ids/{schema_id}"] = page
        if subject:
            version = {"subject": subject, "version": 1, "id": schema_id}
            self.pages[f"/subjects/{subject}/versions/1"] = page | version

    def start(self):
        """After a stop, it comes back on the same port."""
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.registry, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, authorization):
        self.asked.append(path)
        if self.status:
            return self.status, {"error_code": self.status, "message": "Something is wrong"}
        if self.login and authorization != f"Basic {base64.b64encode(self.login).decode()}":
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if path not in self.pages:
            return 404, {"error_code": 40403, "message": "Schema not found"}
        return 200, self.pages[path]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        status, page = self.server.registry.answer(path, self.headers["Authorization"])
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.end_headers()
        self.wfile.write(json.dumps(page).encode())

    def log_message(self, *arguments):
        pass
