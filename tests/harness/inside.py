"""
The far end of Python in python.py: runs each piece of source that it reads, and prints the value of its last line.
The functions here are for that source to call.
"""
import array
import ast
import ctypes
import errno
import fcntl  # noqa: F401
import os
import select
import signal  # noqa: F401
import socket
import struct
import sys
import threading
import time  # noqa: F401
from socket import AF_INET, AF_INET6, AF_UNIX, SOCK_DGRAM, SOCK_STREAM

libc = ctypes.CDLL(None, use_errno=True)


def attempt(function, *arguments):
    """The result, "ok" for None, or the name of the error."""
    try:
        value = function(*arguments)
    except socket.gaierror:
        return "unresolved"
    except OSError as error:
        return errno.errorcode.get(error.errno, repr(error))
    return "ok" if value is None else value


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def family_of(address):
    return AF_UNIX if not isinstance(address, tuple) else AF_INET6 if ":" in address[0] else AF_INET


def tcp(family=AF_INET):
    return socket.socket(family, SOCK_STREAM)


def udp(family=AF_INET):
    return socket.socket(family, SOCK_DGRAM)


def connected(address, kind=SOCK_STREAM, family=None):
    client = socket.socket(family or family_of(address), kind)
    client.connect(address)
    return client


def listening(address):
    server = tcp(family_of(address))
    server.bind(address)
    server.listen(64)
    return server


def reach(address, family=None):
    connected(address, family=family).close()


def echo(address, family=None):
    """Sends a datagram, and returns the answer."""
    with udp(family or family_of(address)) as client:
        client.sendto(b"ping", address)
        return client.recv(100)


def addresses(name):
    return sorted({entry[4][0] for entry in socket.getaddrinfo(name, 80)})


def connect_without_blocking(address):
    """What connect says, and then the socket's error."""
    with tcp(family_of(address)) as client:
        client.setblocking(False)
        first = attempt(client.connect, address)
        select.select([], [client], [])
        return first, errno.errorcode.get(client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)), client.getblocking()


def background(function, *arguments):
    """Starts a thread. What this returns waits for its outcome."""
    outcome = []
    thread = threading.Thread(target=lambda: outcome.append(attempt(function, *arguments)), daemon=True)
    thread.start()
    return lambda: thread.join() or outcome[0]


def read_all(source):
    return b"".join(iter(lambda: source.recv(1 << 16), b""))


def rights(*fds):
    return [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", fds))]


def sockaddr(address):
    return struct.pack("=H", AF_INET) + struct.pack("!H4s8x", address[1], socket.inet_aton(address[0]))


def sendmmsg(sender, *messages):
    """Takes pairs of data and an IPv4 address or None. Returns the length of each message that was sent."""
    layout, kept, headers = struct.Struct("PIPNPNi0PI0P"), [], b""

    def pointer(data):
        kept.append(ctypes.create_string_buffer(data))
        return ctypes.addressof(kept[-1])

    for data, address in messages:
        name = (pointer(sockaddr(address)), 16) if address else (0, 0)
        headers += layout.pack(*name, pointer(struct.pack("PN", pointer(data), len(data))), 1, 0, 0, 0, 0)
    vector = ctypes.create_string_buffer(headers, len(headers))
    count = checked(libc.sendmmsg(sender.fileno(), vector, len(messages), 0))
    return [fields[-1] for fields in layout.iter_unpack(vector.raw)][:count]


def evaluate(source):
    tree = ast.parse(source)
    last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.Constant(None, lineno=1, col_offset=0)
    exec(compile(tree, "<test>", "exec"), globals())
    return eval(compile(ast.Expression(last), "<test>", "eval"), globals())


if __name__ == "__main__":
    print(os.getpid(), flush=True)
    for line in sys.stdin:
        print(repr(attempt(evaluate, ast.literal_eval(line))), flush=True)
