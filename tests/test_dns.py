"""The broker answers a run's DNS queries, and passes on only the names that are allowed."""
import ipaddress
import random

import pytest

from harness import AGENT, put
from harness.network import HOST, NAMESERVER, OTHER_HOST, OTHER_V4, V4, V6
from harness.servers import A, AAAA, HTTPS, MX, RECORD, SRV, TXT, dns_query

NO_ASK = ["--no-ask"]
MAX_NAMES = 4096
CONNECT = f"dns = connected(({NAMESERVER!r}, 53), SOCK_DGRAM)"


def test_allowed_name_gets_its_addresses_and_any_other_placeholders(world, network, any_kernel):
    network.zone[HOST] = [V4, OTHER_V4, V6]
    run = world.interpreter(flags=["--net", HOST])
    assert run(f"addresses({HOST!r})") == sorted([V4, OTHER_V4, V6])
    first, second = (run(f"addresses({name!r})") for name in (OTHER_HOST, "missing.example.com"))
    for v4, v6 in first, second:
        assert ipaddress.ip_address(v4) in ipaddress.ip_network("198.18.0.0/15")
        assert ipaddress.ip_address(v6) in ipaddress.ip_network("2001:2::/48")
    assert not set(first) & set(second)
    assert run(f"addresses({OTHER_HOST.upper() + '.'!r})") == first
    assert network.resolver.names == {HOST}


def test_name_that_does_not_exist(world, network):
    run = world.interpreter()
    run.begin("reach(('missing.example.com', 80))")
    world.allow(world.request("net", "missing.example.com"))
    assert run.reply() in ("EHOSTUNREACH", "ENETUNREACH")
    assert run("addresses('missing.example.com')") == "unresolved"


def test_name_that_cannot_exist_fails_at_the_lookup(world, network):
    assert world.interpreter()("addresses('example.invalid')") == "unresolved"
    assert network.resolver.received == []


def record_of(name, kind):
    return f"{CONNECT}; dns.send({dns_query(name, kind)}); {RECORD} in dns.recv(512)"


@pytest.mark.parametrize("prefix, kind", [("_mongodb._tcp.", SRV), ("", TXT), ("_dmarc.", TXT), ("", MX)])
def test_query_for_other_records_asks_for_the_host(world, network, prefix, kind):
    network.zone |= {prefix + HOST: [], prefix + OTHER_HOST: []}
    run = world.interpreter()
    run.begin(record_of(prefix + HOST, kind))
    request = world.request("net", HOST)
    assert ("python" in request["program"], network.resolver.received) == (True, [])
    world.allow(request)
    assert run.reply() is True

    run.begin(record_of(prefix + OTHER_HOST, kind))
    world.deny(world.request("net", OTHER_HOST))
    assert (run.reply(), network.resolver.names) == (False, {prefix + HOST})


def test_host_covers_its_services_and_no_other_name_below_it(world, network):
    names = [f"_mongodb._tcp.{HOST}", f"db.{HOST}", f"_mongodb.db.{HOST}", f"_mongodb._tcp.{OTHER_HOST}"]
    network.zone |= dict.fromkeys(names, [])
    run = world.interpreter(flags=[*NO_ASK, "--net", f"{HOST}:27017"])
    assert [run(record_of(name, SRV)) for name in names] == [True, False, False, False]
    assert run(record_of("browser.example.com", HTTPS)) is False
    assert f"askfirst grant {AGENT} net {OTHER_HOST}" in run.finish().err
    assert world.unasked() == {("net", f"db.{HOST}"), ("net", OTHER_HOST)}

    run = world.interpreter(flags=["--net", "*"])
    assert run(record_of(names[0], SRV)) is True
    world.grant("net", HOST, "--deny")
    assert run(record_of(names[0], SRV)) is False


@pytest.mark.parametrize("agent", ["gemini", "copilot", AGENT])
def test_agent_that_refuses_placeholders_is_asked_at_the_lookup(world, network, agent):
    put(world.config / f"{AGENT}.ini", "[profile]\nask-at-lookup = True\n")
    network.zone["allowed.example.com"] = [OTHER_V4]
    run = world.interpreter(agent=agent, flags=["--net", "allowed.example.com"])
    assert run("os.environ['RES_OPTIONS'], len(addresses('own-name'))") == ("timeout:30 attempts:5", 2)

    run(f"lookup = background(addresses, {HOST!r})")
    request = world.request("net", HOST)
    assert run("addresses('allowed.example.com')") == [OTHER_V4]
    assert HOST not in network.resolver.names
    world.allow(request)
    assert run("lookup()") == [V4]

    run.begin(f"reach(({OTHER_HOST!r}, 80))")
    world.deny(world.request("net", OTHER_HOST))
    assert (run.reply(), OTHER_HOST in network.resolver.names) == ("EACCES", False)


def test_placeholder_that_was_never_given_out_leads_nowhere(world, network):
    run = world.interpreter(flags=NO_ASK)
    assert {run(f"reach(({address!r}, 80))") for address in ["198.18.0.0", "198.19.255.255", "2001:2::ffff:ffff"]} <= {
        "EACCES", "ENETUNREACH", "EHOSTUNREACH"}
    assert network.resolver.received == []


def test_no_kind_of_query_and_no_other_server_carries_a_name_out(world, network, any_kernel):
    others = [network.serve_names(address) for address in (OTHER_V4, V6, "127.0.0.53")]
    stream = network.serve((NAMESERVER, 53))
    queries = [dns_query("secret.example.com", kind) for kind in (A, AAAA, MX, TXT, 255)]
    queries += [dns_query("10.113.0.203.in-addr.arpa", 12), dns_query([b"secret\0", *HOST.split(".")]),
                dns_query([HOST + "\0secret"])]
    ask = f"""
        for server in {[server.address[:2] for server in [network.resolver, *others]]}:
            for query in {queries}:
                client = udp(family_of(server))
                client.sendto(query, server)
                assert client.recv(512)[:2] == query[:2]
        attempt(reach, ({NAMESERVER!r}, 53))"""
    world.interpreter(flags=[*NO_ASK, "--net", HOST])(ask)
    assert [server.received for server in [network.resolver, stream, *others]] == [[]] * 5
    assert world.unconfined_interpreter()(ask) == "ok"
    assert all(server.received for server in [network.resolver, stream, *others])


def test_query_for_an_allowed_name_carries_nothing_else_out(world, network):
    query = dns_query(HOST) + b"secret"
    assert world.interpreter(flags=["--net", HOST])(f"{CONNECT}; dns.send({query}); dns.recv(512)")[:2] == query[:2]
    assert network.resolver.names == {HOST}
    assert not any(b"secret" in query for query in network.resolver.received)


def test_reply_comes_from_the_server_that_was_asked(world, network, any_kernel):
    server, query = (NAMESERVER, 53), dns_query(HOST)
    steps = [
        f"client = udp(); client.sendto({query}, {server}); client.recvfrom(512)[1]",
        f"client.sendmsg([{query}], [], 0, {server}); client.recvmsg(512)[3]",
        f"client.sendto({query}, {server}); client.recvfrom(2, socket.MSG_PEEK), client.recvmsg(2)",
        "client.recvfrom(512, socket.MSG_DONTWAIT)",
        f"{CONNECT}; sendmmsg(dns, ({query}, None), ({query}, None)), dns.recvfrom(512)[1], dns.recvmsg(512)[3]",
        f"waiting = background(dns.recvfrom, 512); time.sleep(0.05); dns.send({query}); waiting()[1]",
    ]
    native, run = world.unconfined_interpreter(), world.interpreter()
    expected = [native(step) for step in steps]
    assert expected[0] == server
    assert [run(step) for step in steps] == expected


def test_run_does_not_see_the_resolver_options(world, network, mode):
    put(network.etc / "resolv.conf", f"nameserver {NAMESERVER}\nsearch corp.example.com\noptions ndots:5 use-vc\n")
    assert "corp" in world.unconfined_probe().cat("/etc/resolv.conf")
    seen = world.probe(mode).cat("/etc/resolv.conf")
    assert "nameserver" in seen
    assert [word for word in ["corp", "ndots:5", "use-vc"] if word in seen] == []


def test_search_list_does_not_reach_the_prompt(world, network):
    put(network.etc / "resolv.conf", f"nameserver {NAMESERVER}\nsearch corp.example.com\noptions ndots:5\n")
    network.serve((V4, 80))
    run = world.interpreter()
    run.begin(f"reach(({HOST!r}, 80))")
    world.allow(world.request("net", HOST))
    assert run.reply() == "ok"


def test_resolv_conf_is_a_symlink_into_run(world, network):
    (network.etc / "resolv.conf").rename(put(network.run / "resolve/resolv.conf"))
    (network.etc / "resolv.conf").symlink_to("../run/resolve/resolv.conf")
    put(network.run / "resolve/other", "other")
    look = f"addresses({HOST!r}), attempt(lambda: open('/run/resolve/other').read())"
    assert world.unconfined_interpreter()(look) == ([V4], "other")
    assert world.interpreter(flags=[*NO_ASK, "--net", HOST])(look) == ([V4], "EACCES")


def test_name_in_the_hosts_file_is_asked_for_by_name(world, network):
    put(network.etc / "hosts", f"127.0.0.1 localhost\n{OTHER_V4} build.example.com  # the build machine\n")
    server = network.serve((OTHER_V4, 80))
    run = world.interpreter()
    run.begin("reach(('build.example.com', 80))")
    world.allow(world.request("net", "build.example.com"))
    assert (run.reply(), len(server.received), network.resolver.received) == ("ok", 1, [])


@pytest.mark.parametrize("wider", ["*", "other.example.com"])
def test_deny_of_a_name_in_the_hosts_file_holds(world, network, wider):
    put(network.etc / "hosts", f"127.0.0.1 localhost\n{OTHER_V4} other.example.com build.example.com\n")
    network.serve((OTHER_V4, 80))
    run = world.interpreter(flags=["--net", wider])
    assert run("reach(('build.example.com', 80))") == "ok"
    world.grant("net", "build.example.com", "--deny")
    assert run("reach(('build.example.com', 80))") == "EACCES"


@pytest.mark.parametrize("path", ["nscd/socket", "systemd/resolve/io.systemd.Resolve", "avahi-daemon/socket"])
def test_resolver_services_are_denied_quietly(world, network, path):
    server = network.serve(network.run / path)
    run = world.interpreter()
    before = len(server.received)  # The broker's own lookups may use it.
    assert (run(f"reach('/run/{path}')"), len(server.received)) == ("EACCES", before)
    assert world.unconfined_interpreter()(f"reach('/run/{path}')") == "ok"
    assert len(server.received) > before


def test_names_per_run_are_limited(world, network):
    network.serve((V4, 80))
    run = world.interpreter(flags=["--net", HOST])
    assert run(f"reach(({HOST!r}, 80))") == "ok"
    answered = run(f"""
        {CONNECT}
        def is_answered(number):
            dns.send({dns_query("00000.example.com")}.replace(b"00000", b"%05d" % number))
            return dns.recv(512)[6:8] != bytes(2)
        sum(map(is_answered, range({MAX_NAMES + 100})))""")
    assert MAX_NAMES - 2 <= answered <= MAX_NAMES  # HOST is one, and localhost may be.
    assert run(f"is_answered(0), reach(({HOST!r}, 80))") == (True, None)
    assert str(MAX_NAMES) in run.finish().err
    assert network.resolver.names == {HOST}


def test_malformed_queries_do_not_hurt_the_broker(world, network):
    chance, good = random.Random(1), dns_query(OTHER_HOST)
    packets = [good[:size] for size in range(len(good))]
    packets += [good[:12] + b"\xc0\x0c\0\1\0\1", dns_query(["a" * 63] * 8), good[:4] + b"\xff" * 8 + good[12:]]
    packets += [bytes(chance.choice([byte] * 9 + [chance.randrange(256)]) for byte in good) for _ in range(300)]
    network.serve((V4, 80))
    run = world.interpreter(flags=["--net", HOST])
    assert run(f"""
        {CONNECT}
        for packet in {packets} + [bytes(60000)]:
            dns.send(packet)
            addresses({OTHER_HOST!r})
        reach(({HOST!r}, 80))""") == "ok"
    assert network.resolver.names == {HOST}
