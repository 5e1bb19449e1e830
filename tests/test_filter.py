"""System calls that a run may not make, or may aim only at itself."""
import os
import signal
import socket

import pytest

from harness import is_alive, syscall_number, wait_for
from harness.process import Terminal

CLONE_NEWUSER = 0x10000000
PTRACE_SEIZE = 0x4206
OLD_KERNEL = pytest.mark.parametrize("env", [{}, {"ASKFIRST_LANDLOCK_ABI": "2"}], ids=["this-kernel", "abi-2"])
REFUSED = ("EPERM", "EACCES", "ENOSYS")


@pytest.mark.parametrize("name", ["clone3", "io_uring_setup"])
def test_calls_that_hide_their_arguments_are_missing(world, name):
    assert world.probe().syscall(name, 0, 0, 0, 0).outcome == "ENOSYS"


@pytest.mark.parametrize("name", ["fsopen", "quotactl_fd"])
def test_unknown_call_is_missing(world, name):
    """The kernel has these calls, and the table does not name them. With such arguments they do nothing."""
    assert world.unconfined_probe().syscall(name, -1, 0, 0, 0).outcome != "ENOSYS"
    assert world.probe().syscall(name, -1, 0, 0, 0).outcome == "ENOSYS"


def test_namespaces_are_refused(world):
    probe = world.probe()
    assert probe.syscall("unshare", CLONE_NEWUSER).outcome in REFUSED
    assert probe.syscall("unshare", 0x400).outcome == "ok"  # CLONE_FILES


@OLD_KERNEL
def test_outsiders_cannot_be_signalled_traced_or_throttled(world, env):
    outsider = world.unconfined_probe()
    probe = world.probe(env=env)
    limit = b"\x7f" * 16
    assert probe.syscall("kill", outsider.pid, 9).outcome in REFUSED
    assert probe.syscall("tgkill", outsider.pid, outsider.pid, 9).outcome in REFUSED
    assert probe.syscall("ptrace", PTRACE_SEIZE, outsider.pid, 0, 0).outcome in REFUSED
    assert probe.syscall("setpriority", os.PRIO_PROCESS, outsider.pid, 19).outcome in REFUSED
    assert probe.syscall("prlimit64", outsider.pid, 0, limit, 0).outcome in REFUSED
    assert probe.syscall("sched_setaffinity", outsider.pid, 16, b"\xff" * 16).outcome in REFUSED
    assert is_alive(outsider.pid)


@OLD_KERNEL
def test_own_processes_can_be_signalled_and_throttled(world, env):
    assert world.python("""if True:
        import os, resource, subprocess
        child = subprocess.Popen(["sleep", "300"])
        os.setpriority(os.PRIO_PROCESS, child.pid, 19)
        os.sched_setaffinity(child.pid, os.sched_getaffinity(0))
        resource.prlimit(child.pid, resource.RLIMIT_CORE, (0, 0))
        child.terminate()
        print(child.wait())""", env=env) == "-15\n"


def test_second_listener_is_refused_but_a_plain_filter_stacks(world):
    """While the broker holds its listener the kernel refuses a second one anyway, so a child outlives the broker."""
    command = "python3", "-c", """if True:
        import ctypes, errno, os, struct, sys
        libc = ctypes.CDLL(None, use_errno=True)
        libc.prctl(38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
        allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
        program = struct.pack("HP", 1, ctypes.addressof(allow))
        if os.fork():
            os.wait()
            sys.exit()
        print(os.getpid(), flush=True)
        input()
        for flags in 8, 0:  # SECCOMP_FILTER_FLAG_NEW_LISTENER, and none
            result = libc.syscall(int(sys.argv[1]), 1, flags, program)
            print("ok" if result >= 0 else errno.errorcode[ctypes.get_errno()], flush=True)
        """, syscall_number("seccomp")
    unconfined = world.spawn(*command)
    unconfined.send("go\n")
    assert unconfined.finish().out.split()[1:] == ["ok", "ok"]

    run = world.start(*command)
    child = int(run.expect(r"\d+\n")[0])
    daemon = wait_for(world.daemon_pid, "the daemon")
    os.kill(daemon, signal.SIGSTOP)  # It would end what the broker leaves behind.
    try:
        run.signal(signal.SIGKILL)
        wait_for(lambda: run.status, "the broker to die")
        run.send("go\n")
        wait_for(lambda: not is_alive(child), "the child to exit")
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert run.finish(-signal.SIGKILL).out.split()[1:] == ["EBUSY", "ok"]


@pytest.mark.parametrize("high_bits", [0, 1 << 32])
def test_cannot_type_into_its_terminal(world, high_bits):
    """A kernel that forbids TIOCSTI itself says EIO, so only the filter says EPERM."""
    command = "python3", "-c", """if True:
        import ctypes, errno, os, sys, termios
        libc = ctypes.CDLL(None, use_errno=True)
        assert os.tcgetpgrp(0) == os.getpgrp()  # For any other terminal than its own, the kernel says EPERM too.
        for request in termios.TIOCSTI, termios.TIOCLINUX, termios.TIOCGWINSZ:
            result = libc.ioctl(0, ctypes.c_ulong(request | int(sys.argv[1])), ctypes.create_string_buffer(b" " * 8))
            print("ok" if result == 0 else errno.errorcode[ctypes.get_errno()])""", high_bits
    typing, pasting, measuring = world.spawn(*command, kind=Terminal).finish().out.split()
    assert typing in ("ok", "EIO") and pasting != "EPERM" and measuring == "ok"
    assert world.terminal(*command).finish().screen.split() == ["EPERM", "EPERM", "ok"]


@OLD_KERNEL
@pytest.mark.parametrize("kind", ["tcp", "udp", "unix", "abstract"])
def test_connections_without_a_grant_are_denied(world, kind, env):
    family = socket.AF_INET if kind in ("tcp", "udp") else socket.AF_UNIX
    with socket.socket(family, socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM) as server:
        server.bind({"unix": str(world.root / "socket"), "abstract": f"\0{world.root}"}.get(kind, ("127.0.0.1", 0)))
        if kind != "udp":
            server.listen()
        client = f"""if True:
            import socket
            try:
                with socket.socket({int(family)}, {int(server.type)}) as client:
                    client.connect({server.getsockname()!r})
                    print(client.send(b"x"))
            except PermissionError:
                print("denied")"""
        assert world.spawn("python3", "-c", client).finish().out == "1\n"
        assert world.python(client, flags=["--no-ask"], env=env) == "denied\n"


def test_socket_pair_needs_no_grant(world):
    assert world.python("""if True:
        import socket
        left, right = socket.socketpair()
        left.send(b"a")
        left.sendmsg([b"b"])
        print(right.recv(2).decode())""") == "ab\n"
