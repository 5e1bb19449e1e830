"""What the run's agent socket refuses, message by message."""
import base64
import socket
import struct

import pytest

from harness.ssh import make_key, start_agent

FAILURE, SUCCESS, LIST, LIST_ANSWER, SIGN, SIGN_ANSWER, EXTENSION = 5, 6, 11, 12, 13, 14, 27
SESSION = b"s" * 32

# It passes each line of hex on to the socket, and prints the reply's frame. An empty line makes a new connection.
RELAY = """if True:
    import os, socket, sys
    for line in sys.stdin:
        if not line.strip():
            agent = socket.socket(socket.AF_UNIX)
            agent.connect(os.environ["SSH_AUTH_SOCK"])
            continue
        try:
            agent.sendall(bytes.fromhex(line))
            size = int.from_bytes(agent.recv(4, socket.MSG_WAITALL), "big")
            print("reply", agent.recv(size, socket.MSG_WAITALL).hex(), flush=True)
        except ConnectionError:
            print("reply ", flush=True)"""


def string(data):
    return struct.pack("!I", len(data)) + data


def blob(line):
    return base64.b64decode(line.split()[1])


def sign_request(key, data):
    return bytes([SIGN]) + string(key) + string(data) + bytes(4)


def login(key, session=SESSION, user=b"git", host_key=None):
    method = b"publickey-hostbound-v00@openssh.com" if host_key else b"publickey"
    data = (string(session) + b"\x32" + string(user) + string(b"ssh-connection") + string(method) + b"\1" +
            string(b"ssh-ed25519") + string(key) + (string(host_key) if host_key else b""))
    return sign_request(key, data)


def extension(name, *fields):
    return bytes([EXTENSION]) + string(name) + b"".join(fields)


class Client:
    def __init__(self, world, **options):
        self.run = world.start("python3", "-c", RELAY, **options)
        self.reconnect()

    def reconnect(self):
        self.run.send("\n")

    def send(self, message):
        self.run.send(string(message).hex() + "\n")

    def reply(self):
        return bytes.fromhex(self.run.expect(r"reply (\w*)\n")[1])

    def ask(self, message):
        self.send(message)
        return self.reply()[0]


@pytest.fixture
def key(world):
    return blob(make_key(world.key))


@pytest.fixture
def bind(world):
    """The key of the known host good.example.com, and a message with its signature of SESSION."""
    path = world.root / "host_key"
    line = make_key(path)
    (world.home / ".ssh/known_hosts").write_text(f"good.example.com {line}")
    start_agent(world, path)
    with socket.socket(socket.AF_UNIX) as agent:
        agent.connect(world.env.pop("SSH_AUTH_SOCK"))
        agent.sendall(string(sign_request(blob(line), SESSION)))
        signature = agent.recv(4096)[5:]
    return blob(line), extension(b"session-bind@openssh.com", string(blob(line)), string(SESSION), signature, b"\0")


def test_the_users_agent_cannot_be_changed(world, key):
    start_agent(world, world.key)
    make_key(world.project / "new")
    listed = world.host("ssh-add -L")
    for command in "ssh-add -D", "ssh-add -d ~/.ssh/id_ed25519.pub", "ssh-add new":
        assert world.run("sh", "-c", "ssh -V; " + command, status=None).status != 0
    assert world.sh("ssh-add -L") == world.host("ssh-add -L") == listed


def test_bad_requests_are_refused_without_a_prompt(world, key):
    git = b"SSHSIG" + string(b"git") + string(b"") + string(b"sha512") + string(bytes(64))
    world.grant("sign", "git")
    client = Client(world)
    refused = [
        *(bytes([number]) + string(b"x") for number in range(256)),
        sign_request(key, git)[:-1], sign_request(key, git) + b"\0", sign_request(key, git + b"\0"),
        sign_request(key, git.replace(string(b"git"), string(b"file"))), sign_request(key, b"anything"),
        sign_request(key[:-1], git), login(key, user=b"git@good.example.com/"), login(key, user=b"a\nb"),
        login(key, user=b""), extension(b"query"), bytes([SIGN]) + b"\xff" * 4,
    ]
    assert [client.ask(message) for message in refused] == [FAILURE] * len(refused)
    assert client.ask(sign_request(key, git)) == SIGN_ANSWER
    assert "sign only logins and git's commits" in client.run.finish().err


@pytest.mark.parametrize("length", [0, 256 * 1024 + 1, 0xffffffff])
def test_a_bad_length_ends_only_that_connection(world, length):
    client = Client(world)
    client.run.send(f"{length:08x}\n")
    assert client.reply() == b""
    client.reconnect()
    assert client.ask(bytes([LIST])) == LIST_ANSWER


def test_a_login_must_fit_its_bind(world, key, bind):
    host_key, message = bind
    world.grant("ssh", "git@good.example.com")
    client = Client(world)
    assert [client.ask(message), client.ask(message)] == [SUCCESS, FAILURE]
    assert client.ask(login(key, session=b"t" * 32)) == client.ask(login(key, host_key=key)) == FAILURE
    assert client.ask(login(key)) == client.ask(login(key, host_key=host_key)) == SIGN_ANSWER

    client.reconnect()
    assert [client.ask(message[:-1] + b"\1"), client.ask(message), client.ask(login(key))] == [FAILURE] * 3


def test_a_forged_bind_names_no_host(world, key, bind):
    world.grant("ssh", "git@good.example.com")
    client = Client(world)
    assert client.ask(bind[1].replace(SESSION, b"t" * 32)) == FAILURE

    client.send(login(key, session=b"t" * 32))
    request = world.request("ssh", "git@*")
    assert "bound to no known host" in request["warning"]
    world.allow(request)
    assert client.reply()[0] == SIGN_ANSWER


def test_an_unknown_hosts_bind_counts_only_for_a_login_that_names_that_host(world, key, bind):
    """The run may have made that host's key, and so can bind any session to it."""
    host_key, message = bind
    (world.home / ".ssh/known_hosts").unlink()
    client = Client(world)
    assert client.ask(message) == SUCCESS

    client.send(login(key, host_key=host_key))
    request = world.request("ssh")
    assert request["target"].startswith("git@unknown-host-")
    world.allow(request)
    assert client.reply()[0] == SIGN_ANSWER

    client.send(login(key))
    world.deny(world.request("ssh", "git@*"))
    assert client.reply()[0] == FAILURE


@pytest.mark.kernel
def test_another_run_is_not_served(world, key):
    run = world.start("sh", "-c", "ssh-add -l; echo $SSH_AUTH_SOCK; read end")
    path = run.expect(r"ED25519\)\n(.*)\n")[1]
    world.grant("socket", path)
    assert "ED25519" not in world.run("env", f"SSH_AUTH_SOCK={path}", "ssh-add", "-l", status=None).out
