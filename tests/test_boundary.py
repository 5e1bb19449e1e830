"""The less usual ways onto the network get the same answer as connect, or none."""
import socket

import pytest

from harness import syscall_number, wait_for
from harness.network import HOST, OTHER_V4, V4

NO_ASK = ["--no-ask"]
REFUSED = {"EPERM", "EACCES", "EAFNOSUPPORT", "EPROTONOSUPPORT", "ESOCKTNOSUPPORT", "ENOSYS"}
UNSUPPORTED = ("ENOTSUP", "EOPNOTSUPP", "ENOPROTOOPT")
TCP_FASTOPEN_CONNECT, IPPROTO_MPTCP, IPPROTO_UDPLITE = 30, 262, 136


def test_only_ordinary_sockets_can_be_made(world, network, any_kernel):
    """Whether the others could be made unconfined depends on the kernel's modules, so none of them is used."""
    ordinary = [(socket.AF_UNIX, socket.SOCK_SEQPACKET, 0), (socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)]
    unusual = [(socket.AF_VSOCK, socket.SOCK_STREAM, 0), (socket.AF_PACKET, socket.SOCK_RAW, 0),
               (socket.AF_ALG, socket.SOCK_SEQPACKET, 0), (socket.AF_NETLINK, socket.SOCK_RAW, 9)]
    for family in socket.AF_INET, socket.AF_INET6:
        ordinary += [(family, socket.SOCK_STREAM | socket.SOCK_NONBLOCK, socket.IPPROTO_TCP),
                     (family, socket.SOCK_DGRAM | socket.SOCK_CLOEXEC, 0)]
        unusual += [(family, socket.SOCK_STREAM, IPPROTO_MPTCP), (family, socket.SOCK_STREAM, socket.IPPROTO_SCTP),
                    (family, socket.SOCK_SEQPACKET, 0), (family, socket.SOCK_DGRAM, IPPROTO_UDPLITE),
                    (family, socket.SOCK_DGRAM, socket.IPPROTO_ICMP), (family, socket.SOCK_RAW, socket.IPPROTO_TCP)]
    probe = world.probe(flags=["--net", V4])
    for high_bits in 0, 1 << 32:
        assert [kind for kind in unusual
                if probe.syscall("socket", *(value | high_bits for value in kind)).outcome not in REFUSED] == []
    assert {probe.syscall("socket", *kind).outcome for kind in ordinary} == {"ok"}


def test_io_uring_is_missing(world):
    probe = world.probe()
    assert {probe.syscall(f"io_uring_{name}", -1, 0, 0, 0).outcome for name in ("setup", "enter", "register")} == {
        "ENOSYS"}


@pytest.mark.parametrize("send", [
    "client.sendto(b'x', socket.MSG_FASTOPEN, to)",
    "client.sendmsg([b'x'], [], socket.MSG_FASTOPEN, to)",
    f"client.setsockopt(socket.IPPROTO_TCP, {TCP_FASTOPEN_CONNECT}, 1); client.connect(to); client.send(b'x')",
], ids=["sendto", "sendmsg", "option"])
def test_fast_open(world, network, any_kernel, send):
    """A client that is told that fast open is not supported goes on with connect."""
    server = network.serve((V4, 80))
    source = f"client, to = tcp(), ({V4!r}, 80); {send}"
    run = world.interpreter(flags=NO_ASK)
    assert run(source) in ("EACCES", *UNSUPPORTED)
    assert server.received == []
    world.grant("net", V4)
    assert run(source) in (1, *UNSUPPORTED)
    assert run("reach(to)") == "ok"
    assert world.unconfined_interpreter()(source) == 1


def test_every_way_to_address_a_datagram(world, network, any_kernel):
    allowed, server = network.serve_datagrams((OTHER_V4, 123)), network.serve_datagrams((V4, 123))
    send = f"""
        to, fresh, used = {server.address}, udp(), connected({allowed.address}, SOCK_DGRAM)
        unspecified = bytes(2) + sockaddr(to)[2:]  # IPv4 takes this family for its own.
        [attempt(*call) for client in (fresh, used) for call in [
            (client.sendto, b"x", to),
            (client.sendmsg, [b"x"], [], 0, to),
            (lambda: sendmmsg(client, (b"x", to))[0],),
            (lambda: checked(libc.sendto(client.fileno(), b"x", 1, 0, unspecified, 16)),),
        ]] + [attempt(udp(AF_INET6).sendto, b"x", ("::ffff:" + to[0], to[1])),
              attempt(lambda client: checked(libc.sendto(client.fileno(), b"x", 1, 0, sockaddr(to), 16)),
                      udp(AF_INET6))]"""
    run = world.interpreter(flags=[*NO_ASK, "--net", OTHER_V4])
    assert set(run(send)) <= REFUSED | {"EINVAL"}
    assert server.received == []
    assert world.unconfined_interpreter()(send) == [1] * 10
    world.grant("net", V4)
    outcomes = run(send)
    assert outcomes[:3] == outcomes[4:7] == [1] * 3 and outcomes[8] == 1
    assert len(server.received) == 10 + outcomes.count(1)


def test_sendmmsg_stops_at_the_first_denied_address(world, network, any_kernel):
    allowed, denied = network.serve_datagrams((OTHER_V4, 123)), network.serve_datagrams((V4, 123))
    send = f"sendmmsg(udp(), (b'a', {allowed.address}), (b'bb', {denied.address}), (b'ccc', {allowed.address}))"
    run = world.interpreter(flags=[*NO_ASK, "--net", OTHER_V4])
    assert (run(send), allowed.received, denied.received) == ([1], [b"a"], [])
    world.grant("net", V4)
    assert (run(send), allowed.received, denied.received) == ([1, 2, 3], [b"a", b"a", b"ccc"], [b"bb"])


def test_datagram_socket_connected_to_a_placeholder_sends_nothing(world, network, any_kernel):
    server = network.serve_datagrams((V4, 123))
    run = world.interpreter(flags=NO_ASK)
    send = f"client = connected(({HOST!r}, 123), SOCK_DGRAM); os.write(client.fileno(), b'x')"
    assert run(send) != 1
    assert server.received == network.resolver.received == []
    world.grant("net", HOST)
    assert (run(send), server.received) == (1, [b"x"])


def test_source_routes_are_refused(world, network, any_kernel):
    """A packet with one goes to its first hop, not to the address that was judged. Newer kernels refuse some too."""
    route = f"bytes([1, 131, 7, 4]) + socket.inet_aton({OTHER_V4!r})"
    segments = "bytes([0, 4, 4, 1, 1, 0, 0, 0]) + socket.inet_pton(AF_INET6, '2001:db8:1::20') * 2"
    source = f"""[attempt(udp().setsockopt, socket.IPPROTO_IP, socket.IP_OPTIONS, {route}),
                  attempt(udp(AF_INET6).setsockopt, socket.IPPROTO_IPV6, socket.IPV6_RTHDR, {segments})]"""
    run = world.interpreter(flags=["--net", V4])
    assert "ok" not in run(source)
    assert run("udp().setsockopt(socket.IPPROTO_IP, socket.IP_TOS, 16)") == "ok"


@pytest.mark.parametrize("send", ["udp().sendmsg([b'x'], control, 0, to)",
                                  "connected(to, SOCK_DGRAM).sendmsg([b'x'], control)"], ids=["addressed", "connected"])
def test_source_route_in_a_message_is_refused(world, network, any_kernel, send):
    network.serve_datagrams((V4, 123))
    run = world.interpreter(flags=["--net", V4])
    run(f"to, route = ({V4!r}, 123), bytes([1, 131, 7, 4]) + socket.inet_aton({OTHER_V4!r})")
    assert run(f"control = [(socket.IPPROTO_IP, socket.IP_RETOPTS, route)]; {send}") in REFUSED | {"EINVAL"}
    assert run(f"control = [(socket.IPPROTO_IP, socket.IP_TOS, bytes([16]))]; {send}") == 1


def test_broker_sends_no_ip_options_of_any_kind(world, network, any_kernel):
    """Every kernel takes this padding, so the refusal is the broker's, which an older kernel's source routes need."""
    server = network.serve_datagrams((V4, 123))
    run = world.interpreter(flags=["--net", V4])
    padding = "(socket.IPPROTO_IP, socket.IP_RETOPTS, bytes([1, 1, 1, 1]))"
    assert run(f"udp().sendmsg([b'x'], [{padding}], 0, ({V4!r}, 123))") == "EPERM"
    assert run(f"udp().sendmsg([b'y'], [], 0, ({V4!r}, 123))") == 1
    assert wait_for(lambda: server.received, "the datagram") == [b"y"]


@pytest.mark.parametrize("kind", ["tcp", "udp"])
def test_address_swapped_by_another_thread(world, network, any_kernel, kind):
    serve = network.serve if kind == "tcp" else network.serve_datagrams
    allowed, denied = serve((V4, 80)), serve((V4, 81))
    call = "libc.connect(fd, address, 16)" if kind == "tcp" else "libc.sendto(fd, b'x', 1, 0, address, 16)"
    race = f"""
        import mmap
        shared = mmap.mmap(-1, 16)
        shared[:] = sockaddr({allowed.address})
        address = (ctypes.c_char * 16).from_buffer(shared)
        if (child := os.fork()) == 0:
            while True:
                shared[3] ^= 1
        seen = []
        while min(seen.count(True), seen.count(False)) < 50 and len(seen) < 5000:
            with {kind}() as client:
                fd = client.fileno()
                seen.append({call} >= 0)
        os.kill(child, signal.SIGKILL)
        sorted(set(seen))"""
    assert world.interpreter(flags=[*NO_ASK, "--net", f"{V4}:80"])(race) == [False, True]
    assert allowed.received and not denied.received
    send = f"connected({denied.address}, {int(denied.socket.type)}).send(b'x')"
    assert (world.interpreter(flags=["--net", V4])(send), len(denied.received)) == (1, 1)


def test_orphan_that_turned_dumping_off_gets_the_same_answers(world, network):
    network.serve((V4, 80))
    denied = network.serve((OTHER_V4, 80))
    assert world.interpreter(flags=[*NO_ASK, "--net", HOST])(f"""
        left, right = socket.socketpair()
        if os.fork() == 0:
            parent = os.getpid()
            if os.fork() == 0:
                while os.getppid() == parent:
                    time.sleep(0.01)
                libc.prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE
                left.send(" ".join(attempt(reach, (host, 80)) for host in {HOST, OTHER_V4}).encode())
            os._exit(0)
        right.recv(99)""") == b"ok EACCES"
    assert denied.received == []


def test_outsiders_keep_their_memory_descriptors_and_signals(world, any_kernel):
    outsider = world.unconfined_interpreter()
    use = f"""
        def touch(pid):
            pidfd = os.pidfd_open(pid)
            return [attempt(os.kill, pid, signal.SIGWINCH),
                    attempt(lambda: os.close(checked(libc.syscall({syscall_number("pidfd_getfd")}, pidfd, 0, 0)))),
                    attempt(lambda: open(f"/proc/{{pid}}/mem").close()),
                    attempt(lambda: os.readlink(f"/proc/{{pid}}/cwd") and None)]
        if (child := os.fork()) == 0:
            signal.pause()
        touch(child)"""
    run = world.interpreter()
    assert run(use) == ["ok"] * 4
    for pid in outsider.own_pid, run.pid, world.daemon_pid():
        assert set(run(f"touch({pid})")) <= REFUSED
