"""A unix socket that the run did not create asks. Every socket here is a stand-in that the test made."""
import os
import signal
import socket

import pytest

from harness import put

NO_ASK = ["--no-ask"]


@pytest.mark.parametrize("place", ["outside", "project", "abstract"])
def test_socket_of_another_program_asks(world, network, any_kernel, place):
    address = {"outside": f"{world.home}/app/socket", "project": f"{world.project}/socket", "abstract": "\0app"}[place]
    server = network.serve(address)
    run = world.interpreter()
    run.begin(f"reach({address!r})")
    request = world.request("socket", address.replace("\0", "@"))
    assert server.received == []
    world.allow(request)
    assert (run.reply(), len(server.received)) == ("ok", 1)


def test_grant_is_for_one_socket_however_it_is_spelled(world, network, any_kernel):
    granted, other = world.home / "app/one", world.home / "app/two"
    servers = [network.serve(address) for address in (granted, other, "\0one", "\0one\0two", "\0one/two")]
    for path in granted, other:
        (world.project / path.name).symlink_to(path)
    world.grant("socket", "@one")
    run = world.interpreter(flags=[*NO_ASK, "--socket", granted])
    for name, outcome in ("one", "ok"), ("two", "EACCES"):
        run(f"pinned = os.open({name!r}, os.O_PATH)")
        for path in repr(name), f"'../../app/{name}'", "f'/proc/self/fd/{pinned}'":
            assert run(f"reach({path})") == outcome
    assert run(r"[attempt(reach, name) for name in ['\0one', '\0one\0two', '\0one/two']]") == ["ok", "EACCES", "EACCES"]
    assert [len(server.received) for server in servers] == [3, 0, 1, 0, 0]


@pytest.mark.parametrize("address", ["{home}/log", "\0log"], ids=["path", "abstract"])
def test_datagrams_need_the_grant_too(world, network, any_kernel, address):
    address = address.format(home=world.home)
    server = network.serve_datagrams(address)
    run = world.interpreter(flags=NO_ASK)
    send = f"""
        paired = socket.socketpair(type=SOCK_DGRAM)
        [outcome for client in (udp(AF_UNIX), paired[0]) for outcome in
         (attempt(client.sendto, b"x", {address!r}), attempt(client.sendmsg, [b"x"], [], 0, {address!r}))]"""
    assert set(run(send)) <= {"EACCES", "EPERM"}
    assert server.received == []
    world.grant("socket", address.replace("\0", "@"))
    assert run(f"udp(AF_UNIX).sendto(b'x', {address!r}), connected({address!r}, SOCK_DGRAM).send(b'y')") == (1, 1)
    assert server.received == [b"x", b"y"]


@pytest.mark.parametrize("path, words", [
    ("/run/docker.sock", ["docker", "full control"]),
    ("{home}/.docker/desktop/docker.sock", ["docker", "full control"]),
    ("{runtime}/podman/podman.sock", ["podman", "full control"]),
    ("{runtime}/agent-of-mine", ["ssh", "keys"]),
    ("{runtime}/gnupg/S.gpg-agent", ["gpg", "keys"]),
    ("\0/tmp/.X11-unix/X0", ["x11", "full control"]),
    ("{runtime}/wayland-0", ["wayland"]),
    ("{runtime}/pipewire-0", ["pipewire", "microphone"]),
    ("{runtime}/pulse/native", ["pulseaudio", "microphone"]),
    ("/run/postgresql/.s.PGSQL.5432", ["postgresql"]),
], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_well_known_socket_is_named_in_plain_words(world, network, path, words):
    address = path.format(home=world.home, runtime=world.runtime)
    network.serve(network.run / path.removeprefix("/run/") if path.startswith("/run/") else address)
    run = world.interpreter(flags=["--read", "/run", "--write", world.home, "--write", world.runtime],
                            env={"SSH_AUTH_SOCK": f"{world.runtime}/agent-of-mine"})
    run.begin(f"reach({address!r})")
    request = world.request("socket", address.replace("\0", "@"))
    text = f"{request['summary']} {request['warning']}".replace(request["target"], "").lower()
    assert [word for word in words if word not in text] == []
    world.allow(request)
    assert run.reply() == "ok"


def test_protected_sockets_never_ask_and_no_grant_opens_them(world, network, any_kernel):
    world.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:abstract=bus-{world.root.name},guid=0123"
    stand_ins = [f"{world.runtime}/bus", f"{world.runtime}/systemd/private", f"\0bus-{world.root.name}"]
    servers = [network.serve(address) for address in stand_ins]
    world.pending()  # Starts the daemon.
    (world.project / "symlink").symlink_to(world.state / "socket")
    os.link(world.state / "socket", world.project / "hard-link")
    os.link(world.runtime / "bus", world.project / "bus-link")
    addresses = [*stand_ins, f"{world.state}/socket", f"{world.runtime}/askfirst/socket", "symlink", "hard-link",
                 "bus-link"]
    use = f"{{address: attempt(reach, address) for address in {addresses}}}"

    run = world.interpreter()
    before = [len(server.received) for server in servers]  # The daemon looks for a notification server.
    assert run(use) == dict.fromkeys(addresses, "EACCES")
    for address in addresses:
        world.askfirst("grant", "tester", "socket", address.replace("\0", "@"), status=None)
    assert run(use) == dict.fromkeys(addresses, "EACCES")
    assert [len(server.received) for server in servers] == before
    assert world.unconfined_interpreter()(use) == dict.fromkeys(addresses, "ok")


def test_own_sockets_need_no_grant_and_keep_their_spelling(world, network, any_kernel):
    shared = world.scratch_name("/tmp")
    run = world.interpreter()
    run("os.mkdir('sub'); os.umask(0o027)")
    for address in "socket", "sub/../sub/./socket", f"{world.project}/absolute", str(shared), b"\0mine", "x" * 107:
        assert run(f"""
            server = listening({address!r})
            client = connected({address!r})
            client.send(b"ping")
            server.getsockname(), client.getpeername(), server.accept()[0].recv(4)""") == (address, address, b"ping")
    assert (world.project / "sub/socket").stat().st_mode == 0o140750
    assert run("server = listening(''); reach(server.getsockname())") == "ok"
    assert run("server = listening('old'); os.rename('old', 'new'); reach('new')") == "ok"
    assert run("""
        server = udp(AF_UNIX)
        server.bind("datagrams")
        udp(AF_UNIX).sendto(b"a", "datagrams"), server.recv(1)""") == (1, b"a")


def test_own_socket_is_known_without_birth_times(world, network):
    run = world.interpreter(env={"LD_PRELOAD": str(world.bin / "no-birth.so")})
    assert run("""
        for _ in range(300):
            with listening("socket"):
                reach("socket")
            os.unlink("socket")""") == "ok"

    network.serve(world.project / "socket")
    run.begin("reach('socket')")
    world.allow(world.request("socket", world.project / "socket"))
    assert run.reply() == "ok"


@pytest.mark.parametrize("address", ["{project}/socket", "\0socket"], ids=["path", "abstract"])
def test_name_that_the_run_has_given_up_is_no_longer_its_own(world, network, address):
    address = address.format(project=world.project)
    run = world.interpreter()
    assert run(f"server = listening({address!r}); reach({address!r}); server.close()") == "ok"
    (world.project / "socket").unlink(missing_ok=True)
    server = network.serve(address)
    run.begin(f"reach({address!r})")
    request = world.request("socket", address.replace("\0", "@"))
    assert server.received == []
    world.allow(request)
    assert run.reply() == "ok"


def test_binding_is_a_write(world, network, any_kernel):
    path = world.documents / "socket"
    (world.project / "way").symlink_to(world.documents)
    run = world.interpreter(flags=NO_ASK)
    assert (run(f"listening('{path}')"), run("listening('way/socket')"), path.exists()) == ("EACCES", "EACCES", False)
    world.grant("write", world.documents)
    assert (run("server = listening('way/socket')"), path.is_socket()) == ("ok", True)


def test_calls_that_fail_anyway_do_not_ask(world, network):
    steps = ["reach('missing')", f"reach('{world.documents}/missing')", "reach('hello.txt')", "reach('hello.txt/x')",
             r"reach('\0nobody')", "listening('hello.txt')", "listening('missing/socket')", "tcp(AF_UNIX).listen()"]
    native, run = world.unconfined_interpreter(), world.interpreter()
    expected = {step: native(step) for step in steps}
    assert expected[steps[0]] == "ENOENT"
    assert {step: run(step) for step in steps} == expected


def test_tmux(world, network, any_kernel):
    assert world.sh("""tmux new-session -d 'echo inside; tmux wait-for -S shown; cat'
                       tmux wait-for shown
                       until tmux capture-pane -p | grep inside; do sleep 0.05; done
                       tmux kill-server""") == "inside\n"


def test_multiprocessing_manager(world, network, any_kernel):
    put(world.project / "use.py", """if __name__ == "__main__":
        import multiprocessing
        context = multiprocessing.get_context("forkserver")
        with context.Manager() as manager:
            shared = manager.list()
            child = context.Process(target=shared.append, args=[42])
            child.start()
            child.join()
            print(list(shared))""")
    assert world.sh("python3 use.py") == "[42]\n"


# Where Landlock cannot fence datagrams, the broker performs each of these sends itself.

SENDS = {
    "gathered": "left.sendmsg([b'a', b'', b'bc']), right.recvmsg(9)",
    "empty": "left.sendmsg([]), attempt(right.recv, 1, socket.MSG_DONTWAIT)",
    "many pieces": "left.sendmsg([b'x'] * 1024), len(right.recv(2000)), attempt(left.sendmsg, [b'x'] * 1025)",
    "descriptors": """
        reader, writer = os.pipe()
        left.sendmsg([b"x"], rights(writer, reader))
        passed = socket.recv_fds(right, 1, 2)[1]
        os.write(passed[0], b"through")
        os.close(writer), os.close(passed[0])
        os.read(passed[1], 9), os.read(reader, 9)""",
    "most descriptors": """
        left.sendmsg([b"x"], rights(*[1] * 253))
        len(socket.recv_fds(right, 1, 253)[1]), attempt(left.sendmsg, [b"x"], rights(*[1] * 254))""",
    "closed descriptor": "left.sendmsg([b'x'], rights(999))",
    "unknown control": "left.sendmsg([b'x'], [(socket.SOL_SOCKET, 99, b'1234')])",
    "own credentials": """
        left.sendmsg([b"x"], [(socket.SOL_SOCKET, socket.SCM_CREDENTIALS,
                               struct.pack("3i", os.getpid(), os.getuid(), os.getgid()))])""",
    "large and blocking": """
        data = os.urandom(1 << 20) * 9
        reading = background(lambda: time.sleep(0.1) or socket.recv_fds(right, 1, 9) + (read_all(right),))
        sent = attempt(left.sendmsg, [data[:5], data[5:]], rights(1))
        left.close()
        first, passed, _, _, rest = reading()
        sent, len(passed), first + rest == data""",
    "full": """
        sent = left.sendmsg([bytes(1 << 22)], [], socket.MSG_DONTWAIT)
        left.setblocking(False)
        0 < sent < 1 << 22, attempt(left.sendmsg, [b"x"])""",
    "time-out": """
        left.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 20000))
        0 < left.sendmsg([bytes(1 << 22)]) < 1 << 22, attempt(left.sendmsg, [b"x"])""",
    "interrupted": """
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        sent = left.sendmsg([bytes(1 << 22)])
        signal.setitimer(signal.ITIMER_REAL, 0)
        left.close()
        0 < sent < 1 << 22, len(read_all(right)) == sent""",
    "broken pipe": """
        caught = []
        signal.signal(signal.SIGPIPE, lambda *_: caught.append(1))
        right.close()
        [(attempt(left.sendmsg, [b"x"], [], flags), time.sleep(0.1), len(caught))
         for flags in (socket.MSG_NOSIGNAL, 0)]""",
    "several": "sendmmsg(left, (b'a', None), (b'bcd', None)), right.recv(9)",
    "datagrams": """
        left, right = socket.socketpair(type=SOCK_DGRAM)
        (sendmmsg(left, (b"a", None), (b"", None), (bytes(100000), None), (bytes(1 << 24), None)),
         [len(right.recv(1 << 20)) for _ in range(3)], attempt(left.sendmsg, [bytes(1 << 24)]))""",
    "bad arguments": """
        [attempt(lambda: checked(libc.sendmsg(fd, header, 0)))
         for fd, header in [(left.fileno(), None), (999, bytes(56)), (0, bytes(56))]]""",
}


def test_sends_on_a_socket_pair_keep_their_results(world, any_kernel):
    def outcomes(python):
        return {name: python("left, right = socket.socketpair()") and python(send) for name, send in SENDS.items()}

    expected = outcomes(world.unconfined_interpreter())
    assert expected["large and blocking"] == (9 << 20, 1, True)
    assert outcomes(world.interpreter()) == expected


def test_send_to_a_closed_peer_kills_the_sender_and_not_the_broker(world, any_kernel):
    assert world.sh("""python3 -c 'if True:
        import signal, socket
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        socket.socketpair()[0].sendmsg([b"x"])' || echo $?
        cat hello.txt""") == f"{128 + signal.SIGPIPE}\nhello\n"


def test_descriptors_pass_to_and_from_an_allowed_socket(world, network, any_kernel):
    server = network.bound(world.home / "socket")
    server.listen()
    run = world.interpreter(flags=["--socket", world.home / "socket"])
    assert run(f"""
        client, hello = connected("{world.home}/socket"), open("hello.txt")
        client.sendmsg([b"x"], rights(hello.fileno()))""") == 1
    with server.accept()[0] as connection, open(socket.recv_fds(connection, 1, 1)[1][0]) as passed:
        assert passed.read() == "hello\n"
        socket.send_fds(connection, [b"y"], [passed.fileno()])
    assert run("os.pread(socket.recv_fds(client, 1, 1)[1][0], 5, 0)") == b"hello"
