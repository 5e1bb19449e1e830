"""A network, an /etc and a /run of the test's own, with no way out to the machine's."""
import contextlib
import copy
import functools
import os
import shutil
import socket
import ssl
from pathlib import Path

from .servers import Resolver, Server, Web
from .tls import Authority, Https, Proxy
from .world import put

HOST = "files.example.com"
OTHER_HOST = "mail.example.com"  # on the same addresses
V4, V6 = "203.0.113.10", "2001:db8::10"
OTHER_V4, OTHER_V6 = "198.51.100.20", "2001:db8:1::20"
NAMESERVER, NAMESERVER_V6 = "192.0.2.53", "2001:db8::53"
NEAR, NEAR_V6 = "198.51.100.129", "2001:db8:2::1"  # this computer, as a neighbour sees it
FAR, FAR_V6 = "198.51.100.130", "2001:db8:2::2"  # the neighbour
PRIVATE = ["10.1.2.3", "172.16.2.3", "192.168.2.3", "169.254.2.3", "fd00::3"]
PAGE = "a page\n"

# It keeps the namespaces alive, and makes sockets and mounts in them for the test.
KEEPER = """if True:
    import ctypes, os, socket, subprocess, sys
    libc, CLONE_NEWNET = ctypes.CDLL(None), 0x40000000
    networks = [os.open("/proc/self/ns/net", os.O_RDONLY)]

    def go_home():  # before each reply, since the world's commands enter whichever network this process is in
        assert libc.setns(networks[0], CLONE_NEWNET) == 0

    channel = socket.socket(fileno=int(sys.argv[1]))
    print("ready", flush=True)
    while request := channel.recv(1 << 16):
        what, *arguments = request.split(b"\\0")
        if what == b"mount":
            assert os.spawnlp(os.P_WAIT, "mount", "mount", "--bind", *arguments) == 0
            channel.send(b".")
        elif what == b"neighbour":
            assert libc.unshare(CLONE_NEWNET) == 0
            networks.append(os.open("/proc/self/ns/net", os.O_RDONLY))
            for network, links in zip(networks, arguments):
                assert libc.setns(network, CLONE_NEWNET) == 0
                links = links.replace(b"NEIGHBOUR", b"/proc/self/fd/%d" % networks[1])
                subprocess.run(["ip", "-batch", "-"], input=links, pass_fds=networks, check=True)
            go_home()
            channel.send(b".")
        else:
            network, *kind = map(int, arguments)
            assert libc.setns(networks[network], CLONE_NEWNET) == 0
            with socket.socket(*kind) as made:
                go_home()
                socket.send_fds(channel, [b"."], [made.fileno()])"""

# Each side is told the other's hardware address, so that no packet waits for that.
LINK = """
    link set {device} up
    address add {own}/25 dev {device}
    address add {own_v6}/64 dev {device} nodad
    neighbour add {other} lladdr {hardware} dev {device}
    neighbour add {other_v6} lladdr {hardware} dev {device}
    route add default via {other}
    route add default via {other_v6}
"""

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
        self._world = world
        self._index = 0  # among the keeper's networks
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

    def add_neighbour(self):
        """Links another machine to this one, as its router to nowhere. What this returns makes sockets over there."""
        near, far = "02:00:00:00:00:01", "02:00:00:00:00:02"
        here = f"link add name near address {near} type veth peer name far address {far} netns NEIGHBOUR"
        here += LINK.format(device="near", own=NEAR, own_v6=NEAR_V6, other=FAR, other_v6=FAR_V6, hardware=far)
        there = LINK.format(device="far", own=FAR, own_v6=FAR_V6, other=NEAR, other_v6=NEAR_V6, hardware=near)
        self._channel.send(f"neighbour\0{here}\0{there}".encode())
        assert self._channel.recv(1) == b"."

        neighbour = copy.copy(self)
        neighbour._index = 1
        return neighbour

    def new_socket(self, family=socket.AF_INET, kind=socket.SOCK_STREAM):
        """An unconfined socket on this network."""
        self._channel.send(b"socket\0%d\0%d\0%d" % (self._index, family, kind))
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

    @functools.cached_property
    def authority(self):
        """A certificate authority. From its first use on, the world's user trusts it through SSL_CERT_FILE."""
        authority = Authority(self.etc / "authority")
        self._world.env["SSL_CERT_FILE"] = "/etc/authority/authority.pem"
        return authority

    def add_system_authorities(self):
        """requests 2.32 loads the system's bundle when it is imported, whichever authorities it is told to use."""
        put(self.etc / "ssl/certs/ca-certificates.crt", Path("/etc/ssl/certs/ca-certificates.crt").read_text())

    def serve_https(self, handler=None, names=(HOST, OTHER_HOST), address=(V4, 443), authority=None):
        """An Https server with a certificate for `names`. Those that the zone lacks lead to it from now on."""
        for name in names:
            self.zone.setdefault(name, [address[0]])
        return self._keep(Https(self.bound(address), (authority or self.authority).context(*names), handler))

    def serve_proxy(self, address, login=None):
        def dial(target):
            host, port = target.rsplit(":", 1)
            made = self.new_socket()
            made.connect((self.zone[host][0], int(port)))
            return made

        return self._keep(Proxy(self.bound(address), dial, login))

    def bind_mount(self, source, target):
        """Shows the file `source` at the new name `target` as well."""
        self._channel.send(b"mount\0" + os.fsencode(source) + b"\0" + os.fsencode(put(target)))
        assert self._channel.recv(1) == b"."
