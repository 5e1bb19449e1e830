"""Listening on loopback is free, and listening to the network asks. test_port_reach.py has the wildcard address."""
import socket

import pytest

from harness import AGENT
from harness.network import PAGE, V4

NO_ASK = ["--no-ask"]


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_development_server_is_reached_from_the_run_and_from_outside(world, network, any_kernel, address):
    (world.project / "page").write_text(PAGE)
    url = f"http://[{address}]:8000/page" if ":" in address else f"http://{address}:8000/page"
    shell = world.start("sh")
    shell.send(f"python3 -u -m http.server --bind {address} 8000 &\n")
    shell.expect("Serving")
    assert world.host(f"curl -fsS {url}") == PAGE
    shell.send(f"curl -fsS {url} http://localhost:8000/page\n")
    shell.expect(PAGE * 2)


def test_free_port_is_reached_from_another_process_of_the_run(world, network, any_kernel):
    assert world.interpreter()("""
        server = listening(("127.0.0.1", 0))
        if os.fork() == 0:
            address = server.getsockname()
            server.close()
            connected(address).send(b"built")
            os._exit(0)
        server.accept()[0].recv(5)""") == b"built"


def test_datagrams_on_loopback_within_the_run(world, network, any_kernel):
    assert world.interpreter()("""
        server, client = udp(), udp()
        server.bind(("127.0.0.1", 0))
        client.sendto(b"ping", server.getsockname())
        server.sendto(*server.recvfrom(9))
        client.recv(9)""") == b"ping"


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["tcp", "udp"])
def test_port_that_the_run_has_given_up_is_no_longer_its_own(world, network, kind):
    run = world.interpreter()
    use = f"connected(('127.0.0.1', 8000), {int(kind)}).send(b'x')"
    listen = "server.listen()" if kind == socket.SOCK_STREAM else "pass"
    assert run(f"server = socket.socket(type={int(kind)}); server.bind(('127.0.0.1', 8000)); {listen}; {use}") == 1
    run("server.close()")
    users = network.serve(("127.0.0.1", 8000), kind)
    run.begin(use)
    request = world.request("net", "localhost:8000")
    assert users.received == []
    world.allow(request)
    assert (run.reply(), len(users.received)) == (1, 1)


@pytest.mark.parametrize("own", ["127.0.0.2", "::1"])
def test_own_port_on_one_address_does_not_open_it_on_another(world, network, own):
    users = network.serve(("127.0.0.1", 5432))
    run = world.interpreter(flags=NO_ASK)
    assert run(f"server = listening(({own!r}, 5432)); reach(({own!r}, 5432))") == "ok"
    assert (run("reach(('127.0.0.1', 5432))"), users.received) == ("EACCES", [])


def test_own_datagram_port_does_not_open_the_tcp_port(world, network):
    users = network.serve(("127.0.0.1", 5432))
    run = world.interpreter(flags=NO_ASK)
    assert run("server = udp(); server.bind(('127.0.0.1', 5432)); udp().sendto(b'x', ('127.0.0.1', 5432))") == 1
    assert (run("reach(('127.0.0.1', 5432))"), users.received) == ("EACCES", [])


def test_server_of_another_run_asks(world, network):
    first, second = world.interpreter(), world.interpreter()
    assert first("server = listening(('127.0.0.1', 8000))") == "ok"
    second.begin("reach(('127.0.0.1', 8000))")
    world.allow(world.request("net", "localhost:8000"))
    assert second.reply() == "ok"


@pytest.mark.parametrize("address", ["0.0.0.0", "::", V4])
def test_listening_to_the_network_asks_at_listen(world, network, address):
    run = world.interpreter()
    assert run(f"server = tcp(family_of(({address!r}, 0))); server.bind(({address!r}, 8080))") == "ok"
    run.begin("server.listen()")
    request = world.request("listen", "8080")
    assert "8080" in request["summary"]
    with pytest.raises(ConnectionRefusedError):
        network.new_socket().connect((V4, 8080))
    world.allow(request)
    assert run.reply() == "ok"
    network.new_socket().connect((V4, 8080))
    assert run("server.accept()[1][0]").endswith(V4)
    if address != V4:
        assert run("reach(('127.0.0.1', 8080))") == "ok"


def test_listen_grant_is_for_one_port_or_for_any(world, network, any_kernel):
    run = world.interpreter(flags=NO_ASK)
    listen = f"[attempt(lambda: listening(({V4!r}, port)).close()) for port in (8080, 8081, 0)]"
    assert run(listen) == ["EACCES"] * 3
    world.grant("listen", "localhost:8080")
    assert run(listen) == ["EACCES"] * 3
    world.grant("listen", "8080")
    assert run(listen) == ["ok", "EACCES", "EACCES"]
    world.grant("listen", "0")
    assert run(listen) == ["ok", "EACCES", "ok"]
    world.grant("listen", "*")
    assert run(listen) == ["ok"] * 3


def test_port_is_the_kernels_choice_after_a_fixed_one_was_busy(world, network, any_kernel):
    network.serve(("0.0.0.0", 8080))
    run = world.interpreter()
    assert run("server = tcp(); server.bind(('0.0.0.0', 8080))") == "EADDRINUSE"
    assert run("server.bind(('0.0.0.0', 0)); server.listen(); reach(('127.0.0.1', server.getsockname()[1]))") == "ok"


def test_datagram_port_on_an_outer_address_needs_a_grant(world, network, any_kernel):
    run = world.interpreter(flags=NO_ASK)
    bind = f"server = udp(); server.bind(({V4!r}, 8080))"
    assert run(bind) == "EACCES"
    world.grant("listen", "8080")
    assert run(bind) == "ok"
    network.new_socket(kind=socket.SOCK_DGRAM).sendto(b"ping", (V4, 8080))
    assert run("server.recv(9)") == b"ping"


def test_datagrams_that_reach_nobody_keep_their_results(world, network, any_kernel):
    steps = [
        "client = udp(); [client.sendto(b'log', ('127.0.0.1', 514)) for _ in range(3)], client.getsockname()[1] > 0",
        "udp(AF_INET6).sendmsg([b'log'], [], 0, ('::1', 8125))",
        "sendmmsg(udp(), (b'a', ('127.0.0.1', 8125)), (b'bc', ('127.0.0.1', 8126)))",
        "client = connected(('127.0.0.1', 8125), SOCK_DGRAM); client.getpeername(), client.send(b'log')",
        "client.recv(1)",
        "with udp() as server: server.bind(('127.0.0.1', 8125)); client.send(b'late'); got = server.recv(9)\ngot",
        "udp().sendto(b'no route', ('203.0.113.99', 8125))", "udp().sendto(b'no route', ('239.255.0.1', 8125))",
    ]
    native, run = world.unconfined_interpreter(), world.interpreter()
    expected = [native(step) for step in steps]
    assert expected[4:] == ["ECONNREFUSED", b"late", "ENETUNREACH", "ENETUNREACH"]
    assert [run(step) for step in steps] == expected


def test_bind_and_listen_keep_their_results(world, network, any_kernel):
    network.serve(("127.0.0.1", 8000))
    steps = ["listening(('127.0.0.1', 8000))", "listening(('127.0.0.1', 80))", "tcp().bind(('203.0.113.99', 8001))",
             "server = listening(('127.0.0.1', 0)); server.listen(1)", "server.bind(('127.0.0.1', 0))",
             "udp().listen()", "checked(libc.listen(0, 1))", "checked(libc.listen(99, 1))",
             "tcp().bind(('0.0.0.0', 0))", "client = udp(); client.bind(('0.0.0.0', 0))", "client.bind(('', 8001))"]
    native, run = world.unconfined_interpreter(), world.interpreter()
    expected = {step: native(step) for step in steps}
    assert expected[steps[0]] == "EADDRINUSE"
    assert {step: run(step) for step in steps} == expected


def test_malformed_port_is_refused(world):
    for port in "http", "65536", "80x", "1.5", "localhost:", "localhost:*":
        result = world.askfirst("grant", AGENT, "listen", port, status=None)
        assert result.status != 0 and port in result.err
    assert world.listing("grants") == []
