"""A network, an /etc and a /run of the test's own, with no way out to the machine's."""
import contextlib
import os
import shutil
import socket
import ssl

from .servers import Resolver, Server, Web
from .world import put

HOST = "files.example.com"
OTHER_HOST = "mail.example.com"  # on the same addresses
V4, V6 = "203.0.113.10", "2001:db8::10"
OTHER_V4, OTHER_V6 = "198.51.100.20", "2001:db8:1::20"
NAMESERVER, NAMESERVER_V6 = "192.0.2.53", "2001:db8::53"
PRIVATE = ["10.1.2.3", "172.16.2.3", "192.168.2.3", "169.254.2.3", "fd00::3"]
PAGE = "a page\n"

# It keeps the namespaces alive, and makes sockets and mounts in them for the test.
KEEPER = """if True:
    import os, socket, sys
    channel = socket.socket(fileno=int(sys.argv[1]))
    print("ready", flush=True)
    while request := channel.recv(1 << 16):
        what, *arguments = request.split(b"\\0")
        if what == b"mount":
            assert os.spawnlp(os.P_WAIT, "mount", "mount", "--bind", *arguments) == 0
            channel.send(b".")
        else:
            with socket.socket(*map(int, arguments)) as made:
                socket.send_fds(channel, [b"."], [made.fileno()])"""

SETUP = """
    ip -batch "$1/links"
    mount --rbind /etc/alternatives "$1/etc/alternatives"
    mount --rbind "$1/etc" /etc
    mount --bind "$1/run" /run
    shift
    exec "$@"
"""


class Network:
    """
    Moves a world into user, network and mount namespaces, where it keeps its user ID and has no capabilities.
    `etc` and `run` are the folders that it sees as /etc and /run.
    """

    def __init__(self, world):
        self._cleanup = contextlib.ExitStack()
        top = world.root / "machine"
        self.etc, self.run, self.site = top / "etc", top / "run", top / "site"
        self._make_files(top)

        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._cleanup.enter_context(self._channel)
        with theirs:
            keeper = world.spawn("unshare", "--map-current-user", "--keep-caps", "--net", "--mount", "sh", "-ec", SETUP,
                                 "sh", top, "python3", "-S", "-c", KEEPER, theirs.fileno(), pass_fds=[theirs.fileno()])
        keeper.expect("ready\n")
        world.entrance = ["nsenter", "--preserve-credentials", "--user", "--net", "--mount", "--target", keeper.pid]
        self._cleanup.callback(setattr, world, "entrance", [])

        self.zone = {HOST: [V4], OTHER_HOST: [V4]}
        self.resolver = self._keep(Resolver(self.bound((NAMESERVER, 53), socket.SOCK_DGRAM), self.zone))

    def _make_files(self, top):
        for folder in self.etc / "alternatives", self.run:
            folder.mkdir(parents=True)
        for name in "passwd", "group", "ld.so.cache":
            shutil.copy(f"/etc/{name}", self.etc)
        put(self.etc / "nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n")
        put(self.etc / "hosts", "127.0.0.1 localhost\n::1 localhost\n")
        put(self.etc / "host.conf", "multi on\n")
        put(self.etc / "resolv.conf", f"nameserver {NAMESERVER}\n")
        put(self.site / "page", PAGE)
        put(top / "links", "link set lo up\n" + "".join(
            f"address add {address} dev lo{' nodad' if ':' in address else ''}\n"
            for address in [V4, V6, OTHER_V4, OTHER_V6, NAMESERVER, NAMESERVER_V6, *PRIVATE]))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def _keep(self, server):
        self._cleanup.callback(server.close)
        return server

    def new_socket(self, family=socket.AF_INET, kind=socket.SOCK_STREAM):
        """An unconfined socket on this network."""
        self._channel.send(b"socket\0%d\0%d" % (family, kind))
        [fd] = socket.recv_fds(self._channel, 1, 1)[1]
        os.set_inheritable(fd, False)
        return self._cleanup.enter_context(socket.socket(fileno=fd))

    def bound(self, address, kind=socket.SOCK_STREAM):
        """Takes a host and a port, a path, or an abstract name."""
        if isinstance(address, tuple):
            made = self.new_socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET, kind)
        else:
            made, address = self.new_socket(socket.AF_UNIX, kind), str(address)
            if address.startswith("/"):
                os.makedirs(os.path.dirname(address), exist_ok=True)
        made.bind(address)
        return made

    def serve(self, address, kind=socket.SOCK_STREAM):
        return self._keep(Server(self.bound(address, kind)))

    def serve_datagrams(self, address):
        return self.serve(address, socket.SOCK_DGRAM)

    def serve_names(self, address):
        return self._keep(Resolver(self.bound((address, 53), socket.SOCK_DGRAM), self.zone))

    def serve_site(self, address, certificate=None):
        """Serves `site`; over HTTPS if given a file with a certificate and its key."""
        context = None
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
        return self._keep(Web(self.bound(address), self.site, context))

    def bind_mount(self, source, target):
        """Shows the file `source` at the new name `target` as well."""
        self._channel.send(b"mount\0" + os.fsencode(source) + b"\0" + os.fsencode(put(target)))
        assert self._channel.recv(1) == b"."
