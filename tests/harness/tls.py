"""A certificate authority, an HTTPS server that records what reaches it, and a proxy."""
import base64
import contextlib
import dataclasses
import http.server
import ipaddress
import select
import socket
import ssl
import subprocess
import threading

from .servers import Server


class Authority:
    """`certificate` is the file that a user would name in SSL_CERT_FILE."""

    def __init__(self, folder, name="authority"):
        folder.mkdir(parents=True, exist_ok=True)
        self.certificate, self._key = folder / f"{name}.pem", folder / f"{name}.key"
        self._request(self.certificate, self._key, name, "-addext", "keyUsage=critical,keyCertSign")

    @staticmethod
    def _request(certificate, key, name, *options):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", f"/CN={name}", "-out", certificate, "-keyout", key, *options],
                       check=True, capture_output=True)

    def context(self, *names):
        """For a server that has these names or addresses."""
        def entry(name):
            try:
                return f"IP:{ipaddress.ip_address(name)}"
            except ValueError:
                return f"DNS:{name}"

        certificate, key = self._key.with_suffix(".server.pem"), self._key.with_suffix(".server.key")
        self._request(certificate, key, "server", "-CA", self.certificate, "-CAkey", self._key,
                      "-addext", "basicConstraints=CA:FALSE",
                      "-addext", "subjectAltName=" + ",".join(map(entry, names)))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        return context


@dataclasses.dataclass
class Request:
    method: str
    path: str  # with its query
    headers: object  # an email.message.Message, in which a name's case does not matter
    body: bytes
    connection: object  # for a handler that writes its own reply: `wfile`, `rfile` and `close_connection`

    @property
    def authorization(self):
        return self.headers["Authorization"]

    @property
    def login(self):
        """The user and the password of Basic authentication, or None."""
        scheme, _, encoded = (self.authorization or "").partition(" ")
        return tuple(base64.b64decode(encoded).decode().split(":", 1)) if scheme == "Basic" else None


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def __getattr__(self, name):
        if not name.startswith("do_"):
            raise AttributeError(name)
        return self._respond

    def _read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _respond(self):
        request = Request(self.command, self.path, self.headers, b"", self)
        self.server.requests.append(request)
        request.body = self._read_body()
        reply = self.server.handler(request)
        if reply is None:
            return

        status, headers, body = reply
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        if isinstance(body, (str, bytes)):
            self._send_whole(body.encode() if isinstance(body, str) else body)
        else:
            self._send_chunks(body)

    def _send_whole(self, body):
        self.send_header("Content-Length", len(body))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def _send_chunks(self, chunks):
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")


class Https(Server):
    """
    Takes a bound socket. `handler` gets each Request, and returns a status, a dict of headers and a body; or None if it
    has replied by itself. A body is text, bytes, or an iterable of bytes, each of which is sent at once as a chunk.
    """

    def __init__(self, bound, context, handler=None):
        self.handler = handler or (lambda request: (200, {}, "ok\n"))
        self.requests = []
        self._context = context
        self._streams = []
        super().__init__(bound)

    def handle(self, connection):
        threading.Thread(target=self._converse, args=[connection], daemon=True).start()

    def _converse(self, connection):
        with contextlib.suppress(OSError), connection:
            with self._context.wrap_socket(connection, server_side=True) as stream:
                self._streams.append(stream)
                Handler(stream, ("", 0), self)

    def hang_up(self):
        """Closes every connection, as a server does with idle ones."""
        for stream in self._streams:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(stream, socket.SHUT_RDWR)


def git_backend(root, login):
    """A handler that serves the repositories below `root` to whoever has this user and password."""
    def handle(request):
        if request.login != login:
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, ""

        path, _, query = request.path.partition("?")
        variables = {"PATH": "/usr/bin:/bin", "GIT_PROJECT_ROOT": str(root), "GIT_HTTP_EXPORT_ALL": "1",
                     "REMOTE_USER": login[0] if login else "", "REQUEST_METHOD": request.method, "PATH_INFO": path,
                     "QUERY_STRING": query, "CONTENT_TYPE": request.headers["Content-Type"] or "",
                     "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"] or "",
                     "GIT_PROTOCOL": request.headers["Git-Protocol"] or ""}
        output = subprocess.run(["git", "http-backend"], input=request.body, env=variables, capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        headers.pop("Content-Length", None)
        return int(headers.pop("Status", "200")[:3]), headers, body

    return handle


class Proxy(Server):
    """Serves CONNECT. `dial` takes HOST:PORT and returns a socket. With a `login`, USER:PASSWORD, it wants that."""

    CHALLENGE = b"HTTP/1.1 407 Who\r\nProxy-Authenticate: Basic realm=proxy\r\nContent-Length: 3\r\n\r\nno\n"

    def __init__(self, bound, dial, login=None):
        self.tunnels = []
        self._dial = dial
        self._wanted = base64.b64encode(login.encode()) if login else b""
        super().__init__(bound)

    def handle(self, connection):
        threading.Thread(target=self._tunnel, args=[connection], daemon=True).start()

    def _tunnel(self, client):
        with contextlib.suppress(OSError), client:
            while (head := client.recv(1 << 16)) and self._wanted not in head:
                client.sendall(self.CHALLENGE)
            if not head:
                return

            self.tunnels.append(head.split()[1].decode())
            with self._dial(self.tunnels[-1]) as host:
                client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
                other = {client: host, host: client}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                    other[source].sendall(data)
