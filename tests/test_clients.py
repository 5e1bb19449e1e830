"""Real clients, with no proxy variables, ask once for a host by its name."""
import json
import shutil
import socket
import time

import pytest

from harness import put
from harness.network import HOST, NAMESERVER_V6, PAGE, V4, V6

CLIENTS = {
    "curl": f"curl -fsS https://{HOST}/page",
    "git": f"git clone -q https://{HOST}/repository.git clone-$$ && cat clone-$$/page",
    "python": f"""python3 -c 'import urllib.request as r; print(r.urlopen("https://{HOST}/page").read().decode())'""",
    "node": f"""node -e 'fetch("https://{HOST}/page").then(reply => reply.text()).then(console.log)'""",
    "node-https": f"""node -e 'https.get("https://{HOST}/page", reply => reply.pipe(process.stdout))'""",
    "c-ares": f"""node -e 'dns.promises.resolve("{HOST}").then(([address]) =>
                  net.connect(80, address).end("GET /page HTTP/1.0\\r\\n\\r\\n").pipe(process.stdout))'""",
    "busybox": f"busybox wget -qO- http://{HOST}/page",
    "musl": f"fetch-musl {HOST}",
    "go": f"fetch-go {HOST}",
}
ALL_AT_ONCE = "".join(f"({command}) > {name}.out &\n" for name, command in CLIENTS.items()) + "wait"
MAKE_REPOSITORY = """
    git init -q source; cp {site}/page source; git -C source add page; git -C source commit -qm first
    git clone -q --bare source {site}/repository.git; git -C {site}/repository.git update-server-info"""


@pytest.fixture
def site(world, network, clients):
    """The HTTP and HTTPS servers of HOST."""
    shutil.copytree(clients, world.bin, dirs_exist_ok=True)
    world.env |= dict.fromkeys(["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"],
                               str(world.bin / "site.pem"))
    world.host(MAKE_REPOSITORY.format(site=network.site))
    return [network.serve_site((V4, 80)), network.serve_site((V4, 443), clients / "site.pem")]


def served(world):
    return {name for name in CLIENTS if PAGE in (world.project / f"{name}.out").read_text()}


def assert_nothing_left(network, site):
    assert [server.received for server in [network.resolver, *site]] == [[], [], []]


@pytest.mark.parametrize("client", CLIENTS)
def test_one_prompt_that_names_the_host(world, network, site, client):
    run = world.start("sh", "-ec", CLIENTS[client])
    request = world.request("net", HOST)
    assert HOST in request["summary"]
    assert_nothing_left(network, site)
    world.allow(request)
    assert PAGE in run.finish().out
    assert network.resolver.names == {HOST}


def test_denied_and_then_granted(world, network, site, any_kernel):
    run = world.start("sh", "-c", ALL_AT_ONCE)
    world.deny(world.request("net", HOST))
    run.finish()
    assert served(world) == set()
    assert_nothing_left(network, site)

    world.grant("net", HOST)
    world.sh(ALL_AT_ONCE)
    assert served(world) == set(CLIENTS)


def test_answer_after_twenty_seconds(world, network, site):
    run = world.start("sh", "-c", ALL_AT_ONCE)
    request = world.request("net", HOST)
    time.sleep(20)
    assert_nothing_left(network, site)
    world.allow(request)
    errors = run.finish().err

    # Node 18's fetch() has a limit of its own, of ten seconds for a connection.
    gave_up = {"node"} if "UND_ERR_CONNECT_TIMEOUT" in errors and "Node.js v18" in errors else set()
    assert served(world) == set(CLIENTS) - gave_up, errors


def test_ipv6_host_and_nameserver(world, network, site, clients):
    network.zone[HOST] = [V6]
    put(network.etc / "resolv.conf", f"nameserver {NAMESERVER_V6}\n")
    resolver = network.serve_names(NAMESERVER_V6)
    network.serve_site((V6, 80))
    network.serve_site((V6, 443), clients / "site.pem")
    run = world.start("sh", "-c", ALL_AT_ONCE)
    request = world.request("net", HOST)
    assert resolver.received == []
    world.allow(request)
    errors = run.finish().err
    # c-ares is asked for an A record alone, and busybox tries only the first address.
    assert served(world) >= set(CLIENTS) - {"c-ares", "busybox"}, errors


def test_ssh(world, network):
    server = network.bound((V4, 22))
    server.listen()
    server.settimeout(45)
    # ssh finds its files through the password database, not HOME.
    run = world.start("ssh", "-F", "/dev/null", "-o", "IdentityFile=none", "-o", "UserKnownHostsFile=/dev/null", HOST)
    world.allow(world.request("net", HOST))
    with server.accept()[0] as connection:
        assert connection.recv(8, socket.MSG_WAITALL) == b"SSH-2.0-"
    run.finish(255)


def test_git_npm_and_curl_use_a_server_inside_the_run(world, network):
    site = put(world.project / "site/page", PAGE).parent
    world.host(MAKE_REPOSITORY.format(site=site))
    put(world.project / "package/package.json", json.dumps({"name": "tiny", "version": "1.0.0"}))
    put(world.project / "package/index.js", "console.log('tiny')\n")
    put(site / "tiny", json.dumps({"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {
        "name": "tiny", "version": "1.0.0", "dist": {"tarball": "http://localhost:8000/tiny.tgz"}}}}))
    put(world.project / "js/package.json", "{}")

    # Node 18 tries only the first address of localhost, and the server has the IPv4 one.
    world.env["NODE_OPTIONS"] = "--dns-result-order=ipv4first"
    assert world.sh("""tar czf site/tiny.tgz package
                       busybox httpd -p 127.0.0.1:8000 -h site
                       curl -fsS http://127.0.0.1:8000/page
                       git clone -q http://127.0.0.1:8000/repository.git clone; cat clone/page
                       cd js; npm install --no-audit --no-update-notifier --registry http://localhost:8000 tiny >&2
                       node -e 'require("tiny")'""") == PAGE * 2 + "tiny\n"
