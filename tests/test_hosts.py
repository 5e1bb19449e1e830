"""Which hosts a run reaches, and what it asks for."""
import signal

import pytest

from harness import AGENT, put
from harness.network import HOST, OTHER_HOST, OTHER_V4, OTHER_V6, PRIVATE, V4, V6

NO_ASK = ["--no-ask"]


def endpoint(address, port):
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


@pytest.mark.parametrize("grant, covered, not_covered", [
    (HOST, [(HOST, 80), (HOST, 81), ("FILES.Example.COM.", 80)], [(OTHER_HOST, 80), (f"a.{HOST}", 80), (OTHER_V4, 80)]),
    ("Files.EXAMPLE.com.", [(HOST, 80)], [(OTHER_HOST, 80)]),
    (f"{HOST}:80", [(HOST, 80)], [(HOST, 81), (V4, 81), (OTHER_HOST, 80)]),
    (f"http://{HOST}:81/a/b?c#d", [(HOST, 81)], [(HOST, 80)]),
    ("*.example.com", [(HOST, 80), (f"a.{HOST}", 81)], [("notexample.com", 80), ("example.com.example.org", 80)]),
    (V4, [(V4, 80), (V4, 81), (f"::ffff:{V4}", 80)], [(OTHER_V4, 80), (f"::ffff:{OTHER_V4}", 80), (V6, 80)]),
    (f"{V4}:80", [(V4, 80)], [(V4, 81)]),
    ("203.0.113.0/24", [(V4, 80), (V4, 81)], [(OTHER_V4, 80), (V6, 80)]),
    (V6, [(V6, 80), (V6, 81)], [(OTHER_V6, 80), (V4, 80)]),
    (f"[{V6}]:80", [(V6, 80)], [(V6, 81)]),
    ("2001:db8::/48", [(V6, 80)], [(OTHER_V6, 80), (V4, 80)]),
    ("localhost:80", [("127.0.0.1", 80), ("127.0.0.2", 80), ("::1", 80), ("localhost", 80)], [("127.0.0.1", 81)]),
    ("127.0.0.1:80", [("127.0.0.1", 80), ("::1", 80)], [("::1", 81), (V4, 80)]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_a_grant_covers(world, network, grant, covered, not_covered):
    network.zone |= dict.fromkeys([f"a.{HOST}", "notexample.com", "example.com.example.org"], [V4])
    servers = [serve(("::", port)) for serve in (network.serve, network.serve_datagrams) for port in (80, 81)]
    use = "[(attempt(reach, to), attempt(connected(to, SOCK_DGRAM).send, b'x')) for to in {}]".format
    send = "[attempt(udp(family_of(to)).sendto, b'x', to) for to in {}]".format
    assert world.unconfined_interpreter()(use(not_covered)) == [("ok", 1)] * len(not_covered)
    before = [server.received for server in servers]

    world.grant("net", grant)
    run = world.interpreter(flags=NO_ASK)
    assert run(f"[attempt(reach, to) for to in {not_covered}]") == ["EACCES"] * len(not_covered)
    assert run(send(not_covered)) == ["EACCES"] * len(not_covered)
    assert [server.received for server in servers] == before
    assert run(use(covered)) == [("ok", 1)] * len(covered)
    assert run(send(covered)) == [1] * len(covered)


def test_flag_allows_a_host_unless_it_is_denied(world, network):
    network.serve((V4, 80))
    both = f"attempt(reach, ({HOST!r}, 80)), attempt(reach, ({OTHER_HOST!r}, 80))"
    assert world.interpreter(flags=[*NO_ASK, "--net", HOST])(both) == ("ok", "EACCES")
    world.grant("net", HOST, "--deny")
    assert world.interpreter(flags=["--net", "*.example.com"])(both) == ("EACCES", "ok")


def test_grant_for_a_name_is_not_one_for_its_neighbour(world, network, any_kernel):
    server = network.serve((V4, 80))
    run = world.interpreter(flags=["--net", HOST])
    assert run(f"reach(({HOST!r}, 80))") == "ok"
    run.begin(f"reach(({OTHER_HOST!r}, 80))")
    world.deny(world.request("net", OTHER_HOST))
    assert run.reply() == "EACCES"
    assert run(f"reach(({HOST!r}, 80))") == "ok"
    assert (len(server.received), network.resolver.names) == (2, {HOST})


def test_request_names_the_host_in_lower_case_and_an_allow_covers_its_ports(world, network):
    servers = [network.serve((V4, port)) for port in (80, 81)]
    run = world.interpreter()
    run.begin("reach(('FILES.Example.com.', 80))")
    world.allow(world.request("net", HOST))
    assert (run.reply(), run(f"reach(({HOST!r}, 81))")) == ("ok", "ok")
    assert [len(server.received) for server in servers] == [1, 1]


@pytest.mark.parametrize("address, target", [
    (V4, f"{V4}:5432"), (V6, f"[{V6}]:5432"), (f"::ffff:{V4}", f"{V4}:5432"),
    *((address, "localhost:5432") for address in ["127.0.0.1", "::1", "localhost", "0.0.0.0", "::"]),
])
def test_address_asks_with_its_port(world, network, address, target):
    server = network.serve(("::", 5432))
    run = world.interpreter()
    run.begin(f"reach(({address!r}, 5432))")
    request = world.request("net", target)
    assert "5432" in request["summary"]
    assert server.received == []
    world.allow(request)
    assert (run.reply(), len(server.received)) == ("ok", 1)


def test_datagram_socket_that_connects_to_a_name_asks(world, network, any_kernel):
    network.serve_datagrams((V4, 8125))
    run = world.interpreter()
    assert run(f"len(socket.getaddrinfo({HOST!r}, 8125, type=SOCK_DGRAM))") == 2  # It connects to both, to sort them.
    run.begin(f"client = connected(({HOST!r}, 8125), SOCK_DGRAM); client.send(b'ping'); client.recv(9)")
    world.allow(world.request("net", HOST))
    assert run.reply() == b"ping"


def test_datagram_to_a_name_asks(world, network, any_kernel):
    server = network.serve_datagrams((V4, 123))
    run = world.interpreter()
    run.begin(f"echo(({HOST!r}, 123))")
    request = world.request("net", HOST)
    assert server.received == network.resolver.received == []
    world.allow(request)
    assert run.reply() == b"ping"


@pytest.mark.parametrize("address", [*PRIVATE, "127.0.0.1", "::1", "0.0.0.0", f"::ffff:{PRIVATE[0]}"])
def test_public_name_with_an_inner_address_asks_again(world, network, address):
    network.zone[HOST] = [address]
    server = network.serve(("::", 80))
    run = world.interpreter()
    run.begin(f"socket.create_connection(({HOST!r}, 80)).close()")
    world.allow(world.request("net", HOST))
    is_local = address in ("127.0.0.1", "::1", "0.0.0.0")
    request = world.request("net", "localhost:80" if is_local else endpoint(address.removeprefix("::ffff:"), 80))
    assert server.received == []
    world.allow(request)
    assert (run.reply(), len(server.received)) == ("ok", 1)


def test_granted_name_that_turns_private_asks_again(world, network):
    network.serve((V4, 80))
    inner = network.serve((PRIVATE[0], 80))
    run = world.interpreter(flags=["--net", "*.example.com"])
    assert run(f"reach(({HOST!r}, 80))") == "ok"
    network.zone[OTHER_HOST] = [PRIVATE[0]]
    run.begin(f"reach(({OTHER_HOST!r}, 80))")
    world.deny(world.request("net", f"{PRIVATE[0]}:80"))
    assert (run.reply(), inner.received) == ("EACCES", [])
    assert world.interpreter(flags=["--net", OTHER_HOST, "--net", "10.0.0.0/8"])(f"reach(({OTHER_HOST!r}, 80))") == "ok"


def test_denied_range_holds_against_an_allowed_name(world, network):
    server = network.serve((V4, 80))
    denial = world.grant("net", "203.0.113.0/24", "--deny")
    run = world.interpreter(flags=["--net", HOST])
    assert (run(f"reach(({HOST!r}, 80))"), server.received) == ("EACCES", [])
    world.askfirst("revoke", denial)
    assert run(f"reach(({HOST!r}, 80))") == "ok"


def test_revocation_holds_for_an_address_that_the_run_has_learned(world, network):
    server = network.serve((V4, 80))
    grant = world.grant("net", HOST)
    run = world.interpreter(flags=NO_ASK)
    assert run(f"learned = socket.gethostbyname({HOST!r}), 80; reach(learned)") == "ok"
    world.askfirst("revoke", grant)
    assert (run("reach(learned)"), len(server.received)) == ("EACCES", 1)


def test_grant_for_every_host_leaves_loopback_closed(world, network):
    put(network.etc / "hosts", "127.0.0.1 localhost\n127.0.1.1 laptop\n::1 localhost ip6-localhost ip6-loopback\n")
    network.serve(("::", 5432))
    run = world.interpreter(flags=[*NO_ASK, "--net", "*"])
    use = f"[attempt(reach, (host, 5432)) for host in {[HOST, '127.0.0.1', '127.0.1.1', '::1']}]"
    assert run(use) == ["ok", "EACCES", "EACCES", "EACCES"]
    world.grant("net", "localhost:5432")
    assert run(use) == ["ok"] * 4


def test_no_stray_eintr_under_a_storm_of_signals(world, network, any_kernel):
    """None of these calls can wait unconfined. After an EINTR, Python would take the socket for connected."""
    network.serve((V4, 80))
    storm = f"""
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
        own, peer, seen = sockaddr(("127.0.0.1", 0)), sockaddr(({V4!r}, 80)), set()
        for _ in range(300):
            server, client, sender = tcp(), tcp(), udp()
            client.setblocking(False), sender.setblocking(False)
            for name, *arguments in [("bind", server.fileno(), own, 16), ("listen", server.fileno(), 1),
                                     ("connect", client.fileno(), peer, 16),
                                     ("sendto", sender.fileno(), b"x", 1, 0, peer, 16)]:
                seen.add((name, attempt(checked, getattr(libc, name)(*arguments))))
        signal.setitimer(signal.ITIMER_REAL, 0)
        seen"""
    assert world.interpreter(flags=["--net", V4])(storm) == {("bind", 0), ("listen", 0), ("connect", "EINPROGRESS"),
                                                             ("sendto", 1)}


def test_connects_keep_their_results(world, network, any_kernel):
    network.serve((V4, 80))
    full = network.bound((V4, 82))
    full.listen(0)
    network.new_socket().connect((V4, 82))
    steps = [
        *(f"{how}(({host!r}, {port}))" for how in ("reach", "connect_without_blocking") for host in (HOST, V4)
          for port in (80, 81)),
        f"connected(({HOST!r}, 80)).getpeername()",
        f"connected(({HOST!r}, 80)).connect(({V4!r}, 80))",
        "reach(('203.0.113.99', 80))",
        f"slow = tcp(); slow.setblocking(False); [attempt(slow.connect, ({V4!r}, 82)) for _ in range(2)]",
        f"""
            slow = tcp()
            slow.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 20000))
            slow.connect(({V4!r}, 82))""",
        f"peer = connected(({V4!r}, 81), SOCK_DGRAM); peer.send(b'x'); peer.recv(1)",
        "checked(libc.connect(peer.fileno(), bytes(16), 16)), attempt(peer.getpeername)",
        *(f"client = tcp(); checked(libc.connect({arguments}))" for arguments in [
            f"client.fileno(), sockaddr(({V4!r}, 80)), 8", f"client.fileno(), sockaddr(({V4!r}, 80)), 129",
            f"client.fileno(), sockaddr(({V4!r}, 80)), -1", "client.fileno(), None, 16",
            f"99, sockaddr(({V4!r}, 80)), 16", f"0, sockaddr(({V4!r}, 80)), 16"]),
    ]
    native, run = world.unconfined_interpreter(), world.interpreter(flags=["--net", HOST, "--net", "203.0.113.0/24"])
    expected = {step: native(step) for step in steps}
    assert list(expected.values())[:2] == ["ok", "ECONNREFUSED"]
    assert {step: run(step) for step in steps} == expected


@pytest.mark.parametrize("port, error", [(80, None), (81, "ECONNREFUSED")])
def test_connect_without_blocking_keeps_its_result_after_a_prompt(world, network, port, error):
    network.serve((V4, 80))
    run = world.interpreter()
    run.begin(f"connect_without_blocking(({HOST!r}, {port}))")
    world.allow(world.request("net", HOST))
    assert run.reply() == ("EINPROGRESS", error, False)


def test_blocking_connect_goes_on_to_the_next_address(world, network):
    network.zone[HOST] = [V4, OTHER_V4, V6]
    for address, port in (V4, 80), (OTHER_V4, 81), (V6, 82):
        network.serve((address, port))
    run = world.interpreter()
    run.begin(f"""
        found = socket.getaddrinfo({HOST!r}, 0, type=SOCK_STREAM)
        [any(attempt(reach, (entry[4][0], port)) == "ok" for entry in found) for port in (80, 81, 82, 83)]""")
    world.allow(world.request("net", HOST))
    assert run.reply() == [True, True, True, False]


def test_slow_connect_holds_up_nothing_and_yields_to_a_signal(world, network):
    network.serve((V4, 80))
    network.bound((V4, 82)).listen(0)
    network.new_socket().connect((V4, 82))
    run = world.interpreter(flags=["--net", V4])
    assert run(f"stuck = [background(reach, ({V4!r}, 82)) for _ in range(20)]; reach(({V4!r}, 80))") == "ok"
    assert run(f"""
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        client = tcp()
        checked(libc.connect(client.fileno(), sockaddr(({V4!r}, 82)), 16))""") == "EINTR"


def test_data_does_not_pass_through_the_broker(world, network):
    server = network.bound((V4, 80))
    server.listen()
    run = world.interpreter(flags=["--net", HOST])
    own_address = run(f"client = connected(({HOST!r}, 80)); client.getsockname()")
    with server.accept()[0] as connection:
        assert connection.getpeername() == own_address
        run.signal(signal.SIGSTOP)
        try:
            connection.sendall(b"ping")
            assert run("client.send(client.recv(4) * 2)") == 8
        finally:
            run.signal(signal.SIGCONT)
        assert connection.recv(8) == b"pingping"


def test_allowed_connects_are_not_rate_limited(world, network, any_kernel):
    servers = network.serve((V4, 80)), network.serve(world.root / "socket")
    run = world.interpreter(flags=["--net", HOST, "--socket", world.root / "socket"])
    for address in (HOST, 80), servers[1].address:
        assert run(f"[attempt(reach, {address!r}) for _ in range(40)]") == ["ok"] * 40
    assert [len(server.received) for server in servers] == [40, 40]


@pytest.mark.parametrize("count", [40, 200])
def test_parallel_connections_make_one_prompt(world, network, count):
    waiting, allowed = network.serve((V4, 80)), network.serve((OTHER_V4, 80))
    run = world.interpreter(flags=["--net", OTHER_V4])
    start = f"calls += [background(reach, ({HOST!r}, 80)) for _ in range({count // 2})]"
    world.may_ask = True  # The request can come before the threads have all started.
    run(f"calls = []; {start}")
    request = world.request("net", HOST)
    world.may_ask = False
    run(start)
    assert run(f"reach(({OTHER_V4!r}, 80)), open('hello.txt').read()") == (None, "hello\n")
    assert (len(allowed.received), waiting.received, network.resolver.received) == (1, [], [])
    world.allow(request)
    assert run("[call() for call in calls]") == ["ok"] * count
    assert len(waiting.received) == count


def test_fifty_hosts_at_once(world, network):
    names = [f"n{number}.example.com" for number in range(50)]
    network.zone |= dict.fromkeys(names, [V4])
    network.serve((V4, 80))
    run = world.interpreter()
    run.begin(f"calls = [background(reach, (name, 80)) for name in {names}]")
    assert {request["target"] for request in world.requests(50)} == set(names)
    run.reply()
    world.grant("net", "*.example.com")
    assert run("[call() for call in calls]") == ["ok"] * 50
    assert world.pending() == []


def test_denial_holds_for_the_run_and_is_logged(world, network):
    server = network.serve((V4, 80))
    run = world.interpreter()
    run.begin(f"reach(({HOST!r}, 80))")
    world.deny(world.request("net", HOST))
    assert run.reply() == "EACCES"
    assert run(f"client = tcp(); client.setblocking(False); client.connect(({HOST!r}, 80))") == "EACCES"
    run.finish()
    assert server.received == network.resolver.received == []
    assert ("net", HOST, "deny") in [(entry.get("kind"), entry.get("target"), entry.get("verdict"))
                                     for entry in world.listing("log")]
    assert world.interpreter(flags=["--net", HOST])(f"reach(({HOST!r}, 80))") == "ok"


@pytest.mark.parametrize("proxy, address, target", [("http://127.0.0.1:3128", "127.0.0.1", "localhost:3128"),
                                                    (f"http://{OTHER_HOST}:3128/", OTHER_HOST, OTHER_HOST)])
def test_prompt_says_what_allowing_the_proxy_means(world, network, proxy, address, target):
    network.serve(("::", 3128))
    run = world.interpreter(env={"HTTPS_PROXY": proxy})
    for host, expected, is_proxy in (address, target, True), (HOST, HOST, False):
        run.begin(f"reach(({host!r}, 3128))")
        request = world.request("net", expected)
        assert ("proxy" in (request["warning"] or "")) == is_proxy
        world.allow(request)
        assert run.reply() == "ok"


def test_why_names_the_grant(world):
    world.grant("net", "*.example.com")
    assert "*.example.com" in world.askfirst("why", AGENT, "net", "Files.example.com:443").out
    assert "*.example.com" not in world.askfirst("why", AGENT, "net", "example.org", status=None).out


def test_pasted_url_is_its_host_and_port(world):
    for url in "https://PyPI.org/simple/", "http://user:word@example.com:8080/a?b", f"https://[{V6}]:8443/":
        world.grant("net", url)
    targets = {grant["target"] for grant in world.listing("grants")}
    assert targets == {"pypi.org:443", "example.com:8080", f"[{V6}]:8443"}


def test_malformed_target_is_refused_with_the_accepted_forms(world):
    for target in ["two words", "a..example.com", "example.com:", "example.com:0", "example.com:65536", "a.*.com",
                   "example.com:http", "10.0.0.0/33", "10.0.0.0/", "::/129", "[::1", "1.2.3.256", "https://",
                   "a" * 64 + ".com"]:
        for result in (world.askfirst("grant", AGENT, "net", target, status=None),
                       world.askfirst("run", "--net", target, "--", "touch", "ran", status=125)):
            [line] = result.err.splitlines()
            assert result.status != 0 and target in line and "HOST:PORT" in line and "*.DOMAIN" in line
    assert world.listing("grants") == []
    assert not (world.project / "ran").exists()
