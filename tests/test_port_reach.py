"""Who reaches a port on the wildcard address, as seen from this computer and from another one."""
import socket
import time

import pytest

from harness import AGENT, put, wait_for
from harness.network import FAR, FAR_V6, HOST, NAMESERVER, NEAR, NEAR_V6
from harness.servers import dns_query

NO_ASK = ["--no-ask"]
GRACE = 2  # seconds in which a UDP socket can show that it is a client


@pytest.fixture
def neighbour(network):
    return network.add_neighbour()


def accepts(machine, host, port):
    client = machine.new_socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    return client.connect_ex((host, port)) == 0


def heard(run, network, neighbour, port, far_address=NEAR, near_address="127.0.0.1"):
    """Whose datagrams reach the run's `server`."""
    for machine, host, text in (neighbour, far_address, b"far"), (network, near_address, b"near"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        machine.new_socket(family, socket.SOCK_DGRAM).sendto(text, (host, port))
    return set(run("list(iter(lambda: select.select([server], [], [], 0.2)[0] and server.recv(9), []))"))


@pytest.mark.kernel
@pytest.mark.parametrize("listen, loopback, outer", [
    ("server = listening(('0.0.0.0', 0))", "127.0.0.1", NEAR), ("server = tcp(); server.listen()", "127.0.0.1", NEAR),
    ("server = listening(('::', 0))", "::1", NEAR_V6), ("server = listening(('::', 0))", "127.0.0.1", NEAR),
], ids=["ipv4", "unbound", "ipv6", "both"])
def test_port_that_the_kernel_picks_is_served_on_loopback(world, network, neighbour, listen, loopback, outer):
    run = world.interpreter()
    host, port = run(f"{listen}; server.listen(9); server.getsockname()[:2]")
    assert host in ("0.0.0.0", "::")
    assert run(f"reach(({loopback!r}, {port}))") == "ok"
    assert (accepts(network, loopback, port), accepts(neighbour, outer, port)) == (True, False)
    assert run("server.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b'')") == "EPERM"

    world.grant("listen", "0")
    assert accepts(neighbour, outer, run(f"{listen}; server.getsockname()[1]"))


@pytest.mark.parametrize("flags, is_open", [(["--local"], False), ([], True)])
def test_allow_can_keep_a_fixed_port_to_this_computer(world, network, neighbour, flags, is_open):
    run = world.interpreter()
    run.begin("server = listening(('0.0.0.0', 8080))")
    request = world.request("listen", "8080")
    world.askfirst("allow", request["id"], "--scope", "project", *flags)
    assert run.reply() == "ok"
    assert (accepts(network, "127.0.0.1", 8080), accepts(neighbour, NEAR, 8080)) == (True, is_open)
    assert [grant["target"] for grant in world.listing("grants")] == ["8080" if is_open else "localhost:8080"]
    assert world.why("listen", "localhost:8080")["verdict"] == "allow"
    assert world.why("listen", "8080")["verdict"] == ("allow" if is_open else "ask")


@pytest.mark.parametrize("options", [{"flags": NO_ASK}, {"timeout": None}], ids=["no-ask", "nobody"])
def test_fixed_port_is_kept_to_this_computer_where_nobody_can_be_asked(world, network, neighbour, options):
    run = world.interpreter(**options)
    assert run("server = listening(('0.0.0.0', 8080))") == "ok"
    assert (accepts(network, "127.0.0.1", 8080), accepts(neighbour, NEAR, 8080)) == (True, False)
    assert run(f"listening(({NEAR!r}, 8081))") == "EACCES"

    world.grant("listen", "8082")
    assert run("other = listening(('0.0.0.0', 8082))") == "ok"
    assert accepts(neighbour, NEAR, 8082)
    said = run.finish().err
    assert said.count("this computer only") == 1 and f"askfirst grant {AGENT} listen 8080" in said


def test_denial_or_silence_opens_nothing(world, network):
    run = world.interpreter()
    run.begin("listening(('0.0.0.0', 8080))")
    world.deny(world.request("listen", "8080"))
    assert run.reply() == "EACCES"
    assert run("server = udp(); server.bind(('0.0.0.0', 8080))") == "EACCES"

    world.may_ask = True
    assert world.interpreter(timeout=1)("listening(('0.0.0.0', 8080))") == "EACCES"


def test_rules_outweigh_the_exception(world, network):
    listen = "listening(('0.0.0.0', 0)).close()"
    put(world.project / ".askfirst", "[deny]\nlisten = *\n")
    assert world.interpreter()(listen) == "EACCES"

    put(world.project / ".askfirst", "[ask]\nlisten = *\n")
    run = world.interpreter()
    run.begin(listen)
    world.allow(world.request("listen", "0"))
    assert run.reply() == "ok"


@pytest.mark.kernel
def test_socket_tied_to_another_device_asks_for_the_network(world, network, neighbour):
    run = world.interpreter()
    run.begin("server = tcp(); server.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b'near'); server.listen()")
    request = world.request("listen", "0")
    assert request["path"] == "0"
    world.allow(request)
    assert run.reply() == "ok"
    assert accepts(neighbour, NEAR, run("server.getsockname()[1]"))


def test_local_flag_is_for_ports(world):
    run = world.start("cat", world.taxes)
    request = world.request()
    assert "port" in world.askfirst("allow", request["id"], "--local", status=2).err
    world.allow(request)
    run.finish()


@pytest.mark.parametrize("wildcard, loopback, outer", [
    ("0.0.0.0", "127.0.0.1", NEAR), ("::", "::1", NEAR_V6), ("::", "127.0.0.1", NEAR)])
@pytest.mark.parametrize("port", [0, 8080])
def test_datagram_port_stays_on_loopback_until_granted(world, network, neighbour, wildcard, loopback, outer, port):
    run = world.interpreter(flags=NO_ASK)
    bind = f"server = udp(family_of(({wildcard!r},))); server.bind(({wildcard!r}, {port})); server.getsockname()[1]"
    bound = run(bind)
    assert heard(run, network, neighbour, bound, outer, loopback) == {b"near"}

    if port:
        run(f"server.connect(({wildcard!r}, 9))")
        assert run("checked(libc.connect(server.fileno(), bytes(16), 16))") == 0
    assert run("SO_DETACH_FILTER = 27; server.setsockopt(socket.SOL_SOCKET, SO_DETACH_FILTER, 0)") == "EPERM"
    assert heard(run, network, neighbour, bound, outer, loopback) == {b"near"}

    world.grant("listen", port)
    assert heard(run, network, neighbour, run(bind), outer, loopback) == {b"near", b"far"}


@pytest.mark.kernel
@pytest.mark.parametrize("answer, expected", [
    (["allow", "--local"], {b"near"}), (["allow"], {b"near", b"far"}), (["deny"], set())],
    ids=["local", "network", "deny"])
def test_datagram_socket_that_only_waits_is_asked_about(world, network, neighbour, answer, expected):
    run = world.interpreter()
    assert run("server = udp(); server.bind(('0.0.0.0', 8080))") == "ok"
    request = world.request("listen", "8080")
    assert "python" in request["program"]
    assert heard(run, network, neighbour, 8080) == {b"near"}
    world.askfirst(*answer, request["id"])
    wait_for(lambda: heard(run, network, neighbour, 8080) == expected, "the answer to take effect")


def test_datagram_socket_that_shares_its_port_asks_at_once(world, network, neighbour):
    run = world.interpreter()
    run.begin("server = udp(); server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1); server.bind(('', 8080))")
    world.deny(world.request("listen", "8080"))
    assert run.reply() == "EACCES"


@pytest.mark.kernel
def test_port_of_a_client_is_no_listener(world, network, neighbour):
    for host in FAR, FAR_V6:
        neighbour.serve_datagrams((host, 123))
    run = world.interpreter(flags=["--net", FAR, "--net", FAR_V6])
    assert run(f"""
        def ask(port, peer, data, connects):
            clients.append(client := udp(family_of(peer)))
            client.bind(("", port))
            if connects:
                client.connect(peer)
                client.send(data)
            else:
                client.sendto(data, peer)
            return client.recv(512)[:2]
        clients = []
        udp().bind(("", 4000))
        [ask(4001, ({NAMESERVER!r}, 53), {dns_query(HOST)}, True), ask(4002, ({FAR!r}, 123), b"hi", True),
         ask(0, ({FAR!r}, 123), b"hi", False), ask(4003, ({FAR_V6!r}, 123), b"hi", False)]
        """) == [dns_query(HOST)[:2], b"hi", b"hi", b"hi"]

    # It hears the peer that it has sent to, and no other address of that machine.
    run("server = clients[-1]")
    assert heard(run, network, neighbour, 4003, NEAR_V6) == {b"near", b"far"}
    assert heard(run, network, neighbour, 4003, NEAR) == {b"near"}
    time.sleep(GRACE + 0.5)
    assert world.pending() == []
