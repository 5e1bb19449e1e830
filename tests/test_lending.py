"""Secrets that are lent to HTTPS requests: what the host gets, what the run sees, and what the user is asked."""
import ast
import errno
import gzip
import json
import os
import random
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from harness import MODES
from harness.network import HOST, OTHER_HOST, OTHER_V4, PAGE, V4, V6
from harness.process import is_alive, wait_for
from harness.tls import Authority, git_backend
from harness.world import put

TOKEN = "made-up-Zq81xTk40PwLm7Rd"
URL = f"https://{HOST}"
LENT = ["--secret", f"API_TOKEN@{HOST}"]
CURL = 'curl -sS -H "Authorization: Bearer $API_TOKEN"'
STATUS = "-w %{http_code}"


@pytest.fixture
def server(world, network):
    world.env["API_TOKEN"] = TOKEN
    return network.serve_https()


def ask_for_token(world):
    put(world.config / "tester.ini", f"[allow]\nnet = {HOST}\n[ask]\nsecret = API_TOKEN@{HOST}\n")


def lender_of(run):
    """The process ID of a run's lender, or None."""
    found = subprocess.run(["pgrep", "-P", str(run.pid), "-x", "askfirst-lender"], capture_output=True).stdout
    return int(found) if found else None


@pytest.mark.kernel
def test_the_host_gets_the_secret_and_the_run_does_not(world, server):
    server.handler = lambda request: (200, {"Seen": request.authorization}, f"you sent {request.authorization}\n")
    out = world.sh(f"echo $API_TOKEN; {CURL} -i '{URL}/user?page=2'", flags=LENT)

    stand_in = out.split()[0]
    assert [request.authorization for request in server.requests] == [f"Bearer {TOKEN}"]
    assert TOKEN not in out
    assert f"Seen: Bearer {stand_in}" in out and f"you sent Bearer {stand_in}\n" in out

    log = world.listing("log")
    [use] = [entry for entry in log if entry.get("method")]
    assert (use["kind"], use["target"]) == ("secret-read", f"API_TOKEN@{HOST}:443")
    assert (use["method"], use["path"]) == ("GET", "/user")
    assert TOKEN not in json.dumps(log)


def test_reading_and_changing_each_ask_once(world, server):
    ask_for_token(world)
    run = world.start("sh", "-ec", f"{CURL} {URL}/a {URL}/b; {CURL} -d x {URL}/a {URL}/b")

    reading = world.request("secret-read", f"API_TOKEN@{HOST}")
    assert reading["program"].endswith("/curl") and not server.requests
    world.allow(reading)
    world.allow(world.request("secret", f"API_TOKEN@{HOST}"))

    assert run.finish().out == "ok\n" * 4
    assert [request.authorization for request in server.requests] == [f"Bearer {TOKEN}"] * 4
    assert len(server.received) == 2  # Each curl kept its connection.


def test_a_denied_request_gets_403_and_never_reaches_the_host(world, server):
    ask_for_token(world)
    run = world.start("sh", "-ec", f"{CURL} {STATUS} -X DELETE {URL}/repo")
    world.deny(world.request("secret"))

    out = run.finish().out
    assert "the user has denied it" in out and out.endswith("403")
    assert not server.requests


def test_a_prompt_outlasts_the_hosts_patience(world, server):
    ask_for_token(world)
    run = world.start("sh", "-ec", f"{CURL} {URL}/")
    request = world.request("secret-read")
    server.hang_up()
    world.allow(request)

    assert run.finish().out == "ok\n"
    assert len(server.received) == 2


def test_a_prompt_goes_when_its_client_does(world, server):
    ask_for_token(world)
    run = world.start("sh", "-c", f"{CURL} {URL}/ & read _; kill $!; read _")
    world.request("secret-read")
    run.send("\n")
    world.wait_until_settled()
    run.send("\n")
    run.finish()
    assert not server.requests


def test_a_grant_for_a_path_and_for_reading(world, server):
    world.grant("secret-read", f"API_TOKEN@{HOST}/repos/app")
    attempts = {"/repos/app/issues": 200, "//repos/%61pp": 200, "/repos/apple": 403, "/repos/app/../other": 400,
                "/repos/app/%2e%2e/other": 400, "/repos/app -d x": 403, "/repos/app?_method=DELETE": 403,
                "/repos/app -H X-HTTP-Method-Override:DELETE": 403}
    script = "".join(f"{CURL} --path-as-is -o /dev/null -w '%{{http_code}} ' {URL}{rest}\n" for rest in attempts)

    assert world.sh(script, flags=["--no-ask"]).split() == [str(status) for status in attempts.values()]
    assert len(server.requests) == 2


def test_a_deny_holds_however_its_path_is_spelled(world, server):
    world.grant("secret-read", f"API_TOKEN@{HOST}/projects/team%2Fapp", "--deny")
    paths = ["team%2fapp", "team/app;x", "team//%61pp/issues", "team%2Fother"]
    script = "".join(f"{CURL} -o /dev/null -w '%{{http_code}} ' '{URL}/projects/{path}'\n" for path in paths)
    assert world.sh(script, flags=LENT).split() == ["403", "403", "403", "200"]


def test_graphql_queries_read_and_mutations_change(world, server):
    world.grant("secret-read", f"API_TOKEN@{HOST}")
    post = f"{CURL} -o /dev/null {STATUS} -H Content-Type:application/json {URL}/graphql -d"
    query = '{"query": "query Me { viewer { login } }"}'
    script = f"""{post} '{query}' -H Expect:100-continue; {post} '{{"query": "mutation {{ addStar {{ id }} }}"}}'"""

    assert world.sh(script, flags=["--no-ask"]) == "200403"
    assert [request.body for request in server.requests] == [query.encode()]


def test_only_a_credential_is_swapped(world, server):
    out = world.sh(f"""echo $API_TOKEN
        {CURL} -H "User-Agent: $API_TOKEN" -d "$API_TOKEN" "{URL}/?t=$API_TOKEN"
        curl -sS -u "me:$API_TOKEN" {URL}; curl -sS -u "$API_TOKEN:" {URL}; curl -sS -H "X-Api-Key: $API_TOKEN" {URL}
    """, flags=LENT)

    stand_in = out.split()[0]
    everywhere, as_password, as_user, as_key = server.requests
    assert everywhere.authorization == f"Bearer {TOKEN}"
    assert (everywhere.path, everywhere.headers["User-Agent"]) == (f"/?t={stand_in}", stand_in)
    assert everywhere.body == stand_in.encode()
    assert (as_password.login, as_user.login) == (("me", TOKEN), (TOKEN, ""))
    assert as_key.headers["X-Api-Key"] == TOKEN


def test_a_reply_is_searched_across_chunks_and_for_the_basic_form(world, server):
    def echo(request):
        text = f"{request.authorization} {request.login[1]}".encode()
        return 200, {}, (text[i:i + 3] for i in range(0, len(text), 3))

    server.handler = echo
    out = world.sh(f"""echo Basic $(printf me:$API_TOKEN | base64) $API_TOKEN
        curl -sS --compressed -r 0-9 -u me:$API_TOKEN {URL}""", flags=LENT)

    sent, echoed = out.splitlines()
    assert echoed == sent
    [request] = server.requests
    assert (request.headers["Accept-Encoding"], request.headers["Range"]) == ("identity", None)


def test_a_compressed_reply_is_refused_only_where_a_secret_was_lent(world, server):
    server.handler = lambda request: (200, {"Content-Encoding": "gzip"}, gzip.compress(b"packed\n"))
    out = world.sh(f"curl -sS --compressed {URL}; {CURL} {STATUS} --compressed {URL}", flags=LENT)
    assert out.startswith("packed\naskfirst: ") and "compressed" in out and out.endswith("502")


def test_a_redirect_is_the_clients_to_follow(world, network, server):
    other = network.serve_https(names=["other.example.org"], address=(OTHER_V4, 443))
    server.handler = lambda request: (302, {"Location": "https://other.example.org/"}, "")
    out = world.sh(f"echo $API_TOKEN; {CURL} --location-trusted {URL}", flags=[*LENT, "--net", "other.example.org"])
    assert [request.authorization for request in other.requests] == [f"Bearer {out.split()[0]}"]


def test_a_secret_goes_to_no_other_bound_host(world, server):
    world.env["OTHER_TOKEN"] = "another-made-up-Hh72kQ"
    out = world.sh(f"{CURL} {STATUS} https://{OTHER_HOST}", flags=[*LENT, "--secret", f"OTHER_TOKEN@{OTHER_HOST}"])
    assert "binds that secret to that host" in out and out.endswith("403")
    assert not server.requests


def test_an_event_is_not_held_back(world, server):
    is_seen = threading.Event()

    def events():
        yield b"data: first\n\n"
        is_seen.wait(30)
        yield b"data: last\n\n"

    server.handler = lambda request: (200, {"Content-Type": "text/event-stream"}, events())
    run = world.start("sh", "-ec", f"{CURL} -N {URL}", flags=LENT)
    run.expect("data: first\n\n")
    is_seen.set()
    assert run.finish().out == "data: first\n\ndata: last\n\n"


@pytest.mark.parametrize("how", ["", "-H Transfer-Encoding:chunked"], ids=["length", "chunks"])
def test_a_large_body_goes_up_and_comes_back(world, server, how):
    content = random.Random(1).randbytes(6 << 20)
    (world.project / "up").write_bytes(content)
    server.handler = lambda request: (200, {}, [request.body] if how else request.body)
    world.sh(f"{CURL} --expect100-timeout 600 -T up {how} -o down {URL}/", flags=LENT)

    assert server.requests[0].headers["Expect"] == "100-continue"
    assert (world.project / "down").read_bytes() == content


def test_a_cut_reply_looks_cut(world, server):
    def cut(request):
        request.connection.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhalf\n\r\n")
        request.connection.close_connection = True

    server.handler = cut
    result = world.run("sh", "-c", f"{CURL} {URL} || echo failed", flags=LENT)
    assert result.out == "half\nfailed\n"


RAW_CLIENT = """if True:
    import os, socket, ssl, sys
    for text in sys.argv[2:]:
        plain = socket.create_connection((sys.argv[1], 443))
        with ssl.create_default_context().wrap_socket(plain, server_hostname=sys.argv[1]) as tls:
            tls.sendall(text.replace("TOKEN", os.environ["API_TOKEN"]).replace("BIG", "x" * 70000).encode())
            print(repr(tls.makefile("rb").read().decode()))"""


def raw(world, *requests):
    """Sends each on a connection of its own, and returns all that comes back."""
    return [ast.literal_eval(line) for line in world.python(RAW_CLIENT, HOST, *requests, flags=LENT).splitlines()]


def test_bad_requests_are_refused_with_a_reason(world, server):
    start = f"POST / HTTP/1.1\r\nAuthorization: Bearer TOKEN\r\nHost: {HOST}\r\n"
    reasons = {
        start.replace(HOST, OTHER_HOST) + "\r\n": "its Host is not",
        start.replace(HOST, HOST + ":8443") + "\r\n": "its Host is not",
        start + f"Host: {OTHER_HOST}\r\n\r\n": "exactly one Host",
        start.replace("/", f"https://{OTHER_HOST}/", 1) + "\r\n": "not a path",
        start + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n": "both",
        start + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab": "not one number",
        start + "Transfer-Encoding: chunked\r\n\r\nzz\r\n": "chunk",
        start + "A: b\r\n c\r\n\r\n": "NAME: VALUE",
        start.replace("\r", "") + "\n": "CRLF",
        start + "A: BIG\r\n\r\n": "larger than 64 KiB",
    }
    *refusals, good = raw(world, *reasons, start + "Connection: close\r\n\r\n")

    for reply, reason in zip(refusals, reasons.values(), strict=True):
        assert reply.startswith("HTTP/1.1 400 ") and reason in reply
    assert good.startswith("HTTP/1.1 200 ")
    assert len(server.requests) == 1


def test_an_upgrade_is_carried_but_gets_no_secret(world, server):
    def switch(request):
        request.connection.wfile.write(b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n")
        request.connection.wfile.write(request.connection.rfile.read(4).upper())
        request.connection.close_connection = True

    server.handler = switch
    start = f"GET / HTTP/1.1\r\nHost: {HOST}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    carried, refused = raw(world, start + "\r\nping", start + "Authorization: Bearer TOKEN\r\n\r\n")

    assert carried.startswith("HTTP/1.1 101 ") and carried.endswith("PING")
    assert refused.startswith("HTTP/1.1 426 ")
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", ["issuer", "name"])
def test_a_host_that_does_not_verify_gets_nothing_and_asks_nothing(world, network, fault):
    world.env["API_TOKEN"] = TOKEN
    ask_for_token(world)
    trusted = network.authority
    if fault == "issuer":
        server = network.serve_https(authority=Authority(world.root / "stranger"))
    else:
        server = network.serve_https(names=[OTHER_HOST], authority=trusted)

    out = world.sh(f"{CURL} {STATUS} {URL}")
    assert f"the certificate of {HOST} does not verify" in out and out.endswith("502")
    assert not server.requests


def test_the_run_cannot_add_to_the_users_authorities(world, network, server):
    stranger = Authority(world.project / "stranger")
    network.serve_https(names=[HOST], address=(V4, 8443), authority=stranger)
    world.env["SSL_CERT_FILE"] = str(shutil.copy(network.authority.certificate, world.project / "roots.crt"))
    shutil.copy(stranger.certificate, world.project / "more.crt")

    out = world.sh(f"cat more.crt >> roots.crt; {CURL} {URL}; {CURL} {STATUS} {URL}:8443", flags=LENT)
    assert out.startswith("ok\n") and out.endswith("502")


def test_a_request_with_no_stand_in_just_works(world, server):
    ask_for_token(world)
    assert world.sh(f"curl -sS -r 0- -H 'Authorization: Bearer mine' {URL}") == "ok\n"
    [request] = server.requests
    assert (request.authorization, request.headers["Range"]) == ("Bearer mine", "bytes=0-")


@pytest.mark.kernel
def test_other_hosts_stay_end_to_end(world, network, server):
    """They share an address here, and only the user's own authority is trusted."""
    flags = [*LENT, "--net", OTHER_HOST]
    pinned = f"{CURL} --cacert /etc/authority/authority.pem"
    out = world.sh(f"echo $API_TOKEN; {CURL} {URL}; {pinned} https://{OTHER_HOST}; {CURL} https://{OTHER_HOST}",
                   flags=flags)
    assert [request.authorization[7:] for request in server.requests] == [TOKEN, out.split()[0], out.split()[0]]


def test_other_protocols_pass_as_they_are(world, network, server):
    network.serve_site((V4, 8080))
    banner = network.serve((V4, 2525))
    banner.handle = lambda connection: (connection.sendall(b"220 hello\n"), connection.close())
    listen = f"import socket; print(socket.create_connection(('{HOST}', 2525)).makefile().read(), end='')"
    out = world.sh(f'curl -sS http://{HOST}:8080/page; python3 -c "{listen}"', flags=LENT)
    assert out == PAGE + "220 hello\n"


def test_a_closed_port_is_refused_as_ever(world, server):
    script = f"import socket; print(socket.socket().connect_ex(('{HOST}', 444)))"
    assert world.python(script, flags=LENT) == f"{errno.ECONNREFUSED}\n"


@pytest.mark.parametrize("address, host", [("127.0.0.1", "localhost"), ("127.0.0.1", "127.0.0.1"), (V6, f"[{V6}]")])
def test_loopback_and_addresses(world, network, address, host):
    world.env["API_TOKEN"] = TOKEN
    server = network.serve_https(names=["localhost", address], address=(address, 8443))
    assert world.sh(f"{CURL} https://{host}:8443", flags=["--secret", f"API_TOKEN@{host}:8443"]) == "ok\n"
    assert server.requests[0].authorization == f"Bearer {TOKEN}"


def test_the_authority_is_for_the_bound_hosts_alone(world, server, mode):
    flags, before, _ = MODES[mode]
    out = world.run(*before, "sh", "-ec", 'openssl x509 -noout -ext nameConstraints < "$NODE_EXTRA_CA_CERTS"',
                    flags=[*LENT, *flags]).out
    assert "critical" in out and f"DNS:{HOST}\n" in out and OTHER_HOST not in out
    assert "IP:0.0.0.0/0.0.0.0" in out.partition("Excluded")[2]


def test_the_bundle_has_the_users_certificates_and_not_their_keys(world, network, server):
    own = Authority(world.home / "pki", "own")
    both = put(world.home / "pki/both", own.certificate.read_text() + (world.home / "pki/own.key").read_text())
    gits = Authority(world.home / "pki", "gits")
    world.host("git config --global http.sslCAInfo '~/pki/gits.pem'")

    bundle = world.sh('cat "$PIP_CERT"', flags=LENT, env={"PIP_CERT": str(both)})
    assert all(each.certificate.read_text() in bundle for each in [own, gits, network.authority])
    assert "PRIVATE" not in bundle


def test_a_host_that_is_bound_during_the_run(world, server):
    run = world.start("sh", "-ec", f"{CURL} {URL}; read _; {CURL} {URL}", flags=["--net", HOST])
    run.expect("ok\n")
    world.grant("secret", f"API_TOKEN@{HOST}")
    run.send("\n")
    run.finish()
    assert [TOKEN in request.authorization for request in server.requests] == [False, True]


def test_npm_reads_its_authorities_before_its_npmrc(world, network):
    server = network.serve_https(lambda request: (200, {"Content-Type": "application/json"}, '{"username": "tess"}'))
    put(world.home / ".npmrc", f"registry={URL}/\n//{HOST}/:_authToken={TOKEN}\nupdate-notifier=false\n")
    run = world.start("npm", "whoami", flags=["--net", HOST])
    world.allow(world.request("secret-read", f"npm@{HOST}"))

    assert run.finish().out == "tess\n"
    assert server.requests[0].authorization == f"Bearer {TOKEN}"


def test_a_program_reads_its_authorities_before_its_dotenv(world, network):
    server = network.serve_https()
    put(world.project / ".env", f"API_TOKEN={TOKEN}\n")
    world.python(f"""if True:
        import ssl, urllib.request
        context = ssl.create_default_context()
        request = urllib.request.Request("{URL}", headers={{"X-Api-Key": open(".env").read().strip().split("=")[1]}})
        urllib.request.urlopen(request, context=context)""", flags=[*LENT, "--mask", ".env"])
    assert server.requests[0].headers["X-Api-Key"] == TOKEN


def test_a_source_that_fails_says_so(world, server):
    put(world.config / "tester.ini", "[source]\ncommand = OTHER_TOKEN false\n")
    result = world.run("sh", "-ec", f"{CURL.replace('API', 'OTHER')} {STATUS} {URL}",
                       flags=["--secret", f"OTHER_TOKEN@{HOST}"])
    assert "OTHER_TOKEN cannot be had from false" in result.out and result.out.endswith("502")
    assert "OTHER_TOKEN cannot be had" in result.err
    assert not server.requests


def test_many_requests_at_once(world, server):
    server.handler = lambda request: (200, {}, request.path + "\n")
    out = world.sh(f"{CURL} --parallel --parallel-immediate --no-progress-meter --parallel-max 8 '{URL}/[1-64]'",
                   flags=LENT)
    assert sorted(out.split()) == sorted(f"/{number}" for number in range(1, 65))


def test_a_run_with_no_secret_is_as_before(world):
    assert world.sh("env | grep -c -e CERT -e CAINFO -e _CA_ || true") == "0\n"


@pytest.mark.kernel
def test_the_lender_starts_at_first_need_and_is_confined(world, server):
    script = f"echo up; read _; {CURL} {URL}; read pid; true < /proc/$pid/mem || kill $pid || echo no"
    run = world.start("sh", "-c", script, flags=[*LENT, "--no-ask"])
    run.expect("up\n")
    assert not lender_of(run)
    run.send("\n")
    run.expect("ok\n")

    lender = lender_of(run)
    assert "Seccomp:\t2" in Path(f"/proc/{lender}/status").read_text()
    assert Path(f"/proc/{lender}/mem").stat().st_uid != os.getuid()  # It is not dumpable.
    assert "gnutls" not in Path(f"/proc/{run.pid}/maps").read_text()

    run.send(f"{lender}\n")
    assert run.finish().out.endswith("no\n")
    wait_for(lambda: not is_alive(lender), "the lender to end")


@pytest.mark.kernel
def test_a_dead_lender_fails_closed(world, network, server):
    network.serve_https(names=["other.example.org"], address=(OTHER_V4, 443))
    run = world.start("sh", "-c", f"{CURL} {URL}; read _; {CURL} {URL}; echo $?; curl -sS https://other.example.org",
                      flags=[*LENT, "--net", "other.example.org"])
    run.expect("ok\n")
    lender = lender_of(run)
    os.kill(lender, signal.SIGKILL)
    wait_for(lambda: not is_alive(lender), "the lender to end")
    run.send("\n")

    result = run.finish()
    assert result.out == "ok\n7\nok\n"
    assert result.err.count("askfirst-lender is not running") == 1
    assert len(server.received) == 1


def test_a_client_with_its_own_authorities_is_told_and_then_left_alone(world, server):
    pinned = f"{CURL} --cacert /etc/authority/authority.pem {URL}"
    result = world.run("sh", "-c", f"{pinned}; until {pinned}; do sleep 0.05; done", flags=LENT)
    assert result.out == "ok\n" and "did not accept askfirst's certificate" in result.err
    assert TOKEN not in server.requests[0].authorization


def test_behind_a_proxy(world, network, server):
    proxy = network.serve_proxy((OTHER_V4, 3128), login="me:made-up-password")
    world.env["HTTPS_PROXY"] = f"http://me:made-up-password@{OTHER_V4}:3128"
    flags = [*LENT, "--net", f"{OTHER_V4}:3128"]
    pinned = f"{CURL} --cacert /etc/authority/authority.pem"

    world.sh(f"{CURL} --proxy-anyauth {URL}; {pinned} https://{OTHER_HOST}", flags=[*flags, "--env", "HTTPS_PROXY"])
    assert proxy.tunnels == [f"{HOST}:443", f"{OTHER_HOST}:443"]
    assert [TOKEN in request.authorization for request in server.requests] == [True, False]

    result = world.run("sh", "-c", f"{CURL} {URL}", flags=flags, status=56)
    assert "407" in result.err and "start the run with --env HTTPS_PROXY" in result.err


CLIENTS = {
    "wget": f'wget -qO- --header "Authorization: $API_TOKEN" {URL}',
    "node": f"""node --no-warnings -e 'fetch("{URL}", {{headers: {{authorization: process.env.API_TOKEN}}}})
                .then(reply => reply.text()).then(text => process.stdout.write(text))'""",
    "requests": f"""python3 -c 'import os, requests
print(requests.get("{URL}", headers={{"Authorization": os.environ["API_TOKEN"]}}).text, end="")'""",
    "gh": f"GH_CONFIG_DIR=$TMPDIR GH_ENTERPRISE_TOKEN=$API_TOKEN gh api --hostname {HOST} user",
}


@pytest.mark.parametrize("client", CLIENTS)
def test_clients(world, network, server, client):
    network.add_system_authorities()
    assert world.sh(CLIENTS[client], flags=[*LENT, "--no-ask"]) == "ok\n"
    assert server.requests[0].authorization.endswith(TOKEN)


def test_a_push_is_one_prompt_for_its_repository(world, server):
    world.host("git init -q --bare ~/served/owner/app.git; git add .; git commit -qm first")
    server.handler = git_backend(world.home / "served", ("me", TOKEN))
    ask_for_token(world)
    git = "git -c credential.helper='!echo username=me; echo password=$API_TOKEN #'"
    run = world.start("sh", "-ec", f"{git} push -q {URL}/owner/app.git main; {git} clone -q {URL}/owner/app.git copy")

    world.allow(world.request("secret", f"API_TOKEN@{HOST}/owner/app"))
    run.finish()
    assert (world.project / "copy/hello.txt").read_text() == "hello\n"


def test_a_fetch_only_reads(world, server):
    world.host("git add .; git commit -qm first; git clone -q --bare . ~/served/app.git")
    server.handler = git_backend(world.home / "served", ("me", TOKEN))
    world.grant("secret-read", f"API_TOKEN@{HOST}/app.git")
    remote = f"https://me:$API_TOKEN@{HOST}/app.git"

    result = world.run("sh", "-c", f"git clone -q {remote} copy && git push {remote} main:other", flags=["--no-ask"],
                       status=128)
    assert (world.project / "copy/hello.txt").exists()
    assert "remote: askfirst: tester may not" in result.err
