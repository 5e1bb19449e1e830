"""Servers that run as threads of the test, on sockets that it was given, and record what reaches them."""
import contextlib
import http.server
import ipaddress
import select
import socket
import struct
import threading

A, AAAA, MX, TXT, SRV, HTTPS = 1, 28, 15, 16, 33, 65
RECORD = b"\x06record"  # what a name has for every type but its addresses


def dns_query(name, kind=A, identifier=7):
    labels = [label if isinstance(label, bytes) else label.encode()
              for label in (name.split(".") if isinstance(name, str) else name)]
    question = b"".join(bytes([len(label)]) + label for label in labels) + struct.pack("!BHH", 0, kind, 1)
    return struct.pack("!6H", identifier, 0x100, 1, 0, 0, 0) + question


class Server:
    """Takes a bound socket. It accepts and closes connections, or sends datagrams back."""

    def __init__(self, bound):
        self.socket = bound
        self.address = bound.getsockname()
        self._received = []
        self._lock = threading.Lock()
        self._stop, self._stopped = socket.socketpair()
        if bound.type != socket.SOCK_DGRAM:
            bound.listen(1024)
        bound.setblocking(False)
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    @property
    def received(self):
        """Each datagram, or each connection's peer, up to this moment."""
        self._drain()
        return list(self._received)

    def _serve(self):
        while self._stopped not in select.select([self.socket, self._stopped], [], [])[0]:
            self._drain()

    def _drain(self):
        with self._lock, contextlib.suppress(BlockingIOError):
            while True:
                if self.socket.type == socket.SOCK_DGRAM:
                    data, peer = self.socket.recvfrom(1 << 16)
                    self._received.append(data)
                    if peer:
                        with contextlib.suppress(OSError):
                            self.socket.sendto(self.answer(data), peer)
                else:
                    connection, peer = self.socket.accept()
                    self._received.append(peer)
                    self.handle(connection)

    def answer(self, data):
        return data

    def handle(self, connection):
        connection.close()

    def close(self):
        self._stop.close()
        self._thread.join()
        self._stopped.close()
        self.socket.close()


class Web(Server):
    """Serves a folder over HTTP, or over HTTPS with an SSL context."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    def __init__(self, bound, folder, context=None):
        self._folder, self._context = folder, context
        super().__init__(bound)

    def handle(self, connection):
        threading.Thread(target=self._respond, args=[connection], daemon=True).start()

    def _respond(self, connection):
        with contextlib.suppress(OSError), connection:
            with self._context.wrap_socket(connection, server_side=True) if self._context else connection as stream:
                self.Handler(stream, ("", 0), self, directory=self._folder)


class Resolver(Server):
    """Answers from `zone`, which maps a name to its addresses and may change."""

    def __init__(self, bound, zone):
        self.zone = zone
        super().__init__(bound)

    @property
    def names(self):
        return {self._question(query)[0] for query in self.received}

    @staticmethod
    def _question(query):
        labels, end = [], 12
        while end < len(query) and query[end]:
            labels.append(query[end + 1:end + 1 + query[end]])
            end += 1 + query[end]
        return b".".join(labels).decode("latin-1").lower(), int.from_bytes(query[end + 1:end + 3], "big"), end + 5

    def answer(self, data):
        name, kind, end = self._question(data)
        packed = [ipaddress.ip_address(address).packed for address in self.zone.get(name, [])]
        records = [struct.pack("!HHHIH", 0xc00c, kind, 1, 0, len(address)) + address
                   for address in packed if len(address) == {A: 4, AAAA: 16}.get(kind)]
        if kind not in (A, AAAA) and name in self.zone:
            records = [struct.pack("!HHHIH", 0xc00c, kind, 1, 0, len(RECORD)) + RECORD]
        flags = 0x8180 if name in self.zone else 0x8183
        return data[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0) + data[12:end] + b"".join(records)
