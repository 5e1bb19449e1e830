"""openat2 with all its flags, and paths longer than the kernel can name."""
import itertools
import os
import struct

import pytest

from harness import AT_FDCWD, TAXES, put, snapshot, syscall_number
from harness.probe import Reply, encode

NO_XDEV, NO_MAGICLINKS, NO_SYMLINKS, BENEATH, IN_ROOT, CACHED = 1, 2, 4, 8, 16, 32
RESTRICTIONS = [0, NO_XDEV, NO_MAGICLINKS, NO_SYMLINKS, BENEATH, IN_ROOT, BENEATH | NO_XDEV, IN_ROOT | NO_SYMLINKS]


def how(flags, resolve=0):
    return struct.pack("QQQ", flags, 0o644 if flags & os.O_CREAT else 0, resolve)


def openat2(probe, path, flags=os.O_RDONLY, resolve=0, dirfd=AT_FDCWD):
    return probe.syscall("openat2", dirfd, path, how(flags, resolve), 24)


def make_tree(top):
    put(top / "beside", "beside")
    put(top / "root/sub/file", "file")
    links = {"inner": "sub/file", "up": "../beside", "absolute": top / "beside", "rooted": "/sub/file", "folder": "sub",
             "loop": "loop", "dangling": "sub/made", "sub/back": "../made", "escaping": "../made",
             "own": "/proc/self/cwd"}
    for name, target in links.items():
        (top / "root" / name).symlink_to(target)
    return [*links, "sub/file", "sub/../sub/file", "../beside", "folder/../../beside", "folder/../inner", "..", ".", "",
            "sub/", "folder/new", "missing/x", "own/beside", "/sub/file", "/dev/null"]


EACH = """if True:
    import ctypes, errno, fcntl, os, re, struct, sys
    libc = ctypes.CDLL(None, use_errno=True)
    for base, path, flags, resolve in eval(sys.stdin.read()):
        start = os.open(base, os.O_PATH)
        how = struct.pack("QQQ", flags, 0o644 if flags & os.O_CREAT else 0, resolve)

        # A rename anywhere on the computer can make the kernel ask for another try of a path with "..".
        for _ in range(100):
            fd = libc.syscall(int(sys.argv[1]), start, path.encode(), how, ctypes.c_size_t(24))
            if fd >= 0 or ctypes.get_errno() != errno.EAGAIN:
                break

        if fd < 0:
            seen = errno.errorcode[ctypes.get_errno()]
        else:
            name = re.sub(r"[0-9]{3,}", "N", os.readlink(f"/proc/self/fd/{fd}").replace(os.getcwd(), "TOP"))
            seen = fd, name, fcntl.fcntl(fd, fcntl.F_GETFL) & (os.O_PATH | os.O_ACCMODE), os.get_inheritable(fd)
            os.close(fd)
        os.close(start)
        print(base, path, flags, resolve, seen)"""


@pytest.mark.parametrize("flags", [[], ["--seal"]], ids=["unsealed", "sealed"])
def test_same_results_as_unconfined(world, flags):
    opens = [os.O_RDONLY, os.O_WRONLY | os.O_CLOEXEC, os.O_PATH, os.O_PATH | os.O_NOFOLLOW | os.O_CLOEXEC]
    command = "python3", "-c", EACH, syscall_number("openat2")
    outputs = []
    for name in "confined", "unconfined":
        top = world.project / name
        paths = make_tree(top)
        calls = list(itertools.product(["root"], paths, opens, RESTRICTIONS))
        calls += itertools.product(["/proc"], ["self/comm", "self/cwd/beside", "self/../..", "self/fd/0"],
                                   [os.O_PATH], RESTRICTIONS)
        calls += itertools.product(["root"], ["dangling", "sub/back", "escaping", "folder/new", "../new"],
                                   [os.O_CREAT | os.O_WRONLY], reversed(RESTRICTIONS))
        process = world.start(*command, cwd=top, flags=flags) if name == "confined" else world.spawn(*command, cwd=top)
        process.send(repr(calls))
        outputs.append(process.finish().out.splitlines())
        (top / "root/absolute").unlink()

    assert outputs[0] == outputs[1]
    assert {"EXDEV", "ELOOP", "ENOENT", "True)", "False)"} <= {line.split()[-1] for line in outputs[0]}
    assert snapshot(world.project / "confined") == snapshot(world.project / "unconfined")


def test_bad_arguments_get_the_kernels_errors(world):
    calls = [(how(0), 0), (how(0), 23), (how(0) + b"\1" * 8, 32), (how(0), 5000), (8, 24), (how(0, 1 << 20), 24),
             (how(0, BENEATH | IN_ROOT), 24), (how(os.O_PATH | os.O_WRONLY), 24), (struct.pack("QQQ", 0, 0o644, 0), 24),
             (how(os.O_CREAT, CACHED), 24), (how(0) + bytes(8), 32), (how(0, CACHED), 24)]

    def outcomes(probe):
        return [probe.syscall("openat2", AT_FDCWD, "hello.txt", *call).outcome for call in calls]

    assert outcomes(world.probe()) == outcomes(world.unconfined_probe())


def test_is_judged_like_any_open(world):
    probe = world.probe()
    home = probe.open(world.home, os.O_PATH)
    pin = openat2(probe, "/Documents/taxes.txt", os.O_PATH, IN_ROOT, home).value
    assert probe.attempt("read", pin) == "EBADF"

    probe.begin("syscall", syscall_number("openat2"), home, "/Documents/taxes.txt", how(os.O_RDONLY, IN_ROOT), 24)
    world.allow(world.request("read", world.documents))
    assert probe.call("read", probe.reply().value).text == TAXES

    quiet = world.probe(flags=["--no-ask"])
    assert openat2(quiet, "/.envrc", os.O_CREAT | os.O_WRONLY, IN_ROOT).outcome == "EACCES"
    assert openat2(quiet, "/plain", os.O_CREAT | os.O_WRONLY, IN_ROOT).outcome == "ok"


def test_pins_under_a_storm_of_signals(world):
    assert world.python("""if True:
        import ctypes, errno, os, signal, struct, sys
        libc = ctypes.CDLL(None, use_errno=True)
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.siginterrupt(signal.SIGALRM, False)
        signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
        how = struct.pack("QQQ", os.O_PATH, 0, 16)
        for _ in range(500):
            os.close(libc.syscall(int(sys.argv[1]), -100, b"/", how, ctypes.c_size_t(24)))
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(signal.pthread_sigmask(signal.SIG_BLOCK, []))""", syscall_number("openat2")) == "set()\n"


DESCENT = [call for _ in range(20) for call in [("mkdir", "d" * 250, 0o755), ("chdir", "d" * 250)]]


def perform(probe, calls):
    probe.send("".join(encode(*call) for call in calls))
    return [Reply.parse(probe.expect(r"(.*)\n")[1]) for _ in calls]


def test_relative_paths_work_however_deep_they_lie(world, mode):
    calls = [*DESCENT, ("append", "a", "one"), ("append", "a", "two"), ("symlink", "a", "link"), ("cat", "link"),
             ("chmod", "link", 0o600), ("chown", "a", -1, -1), ("lchown", "link", -1, -1), ("truncate", "a", 4),
             ("link", "a", "b"), ("mkdir", "sub", 0o755), ("rename", "b", "sub/c"), ("rename", "sub", "dir"),
             ("cat", "dir/c"), ("utimensat", AT_FDCWD, "a", 5, 0), ("unlink", "dir/c"), ("rmdir", "dir"),
             ("open", ".", os.O_RDONLY, 0), ("open", "a", os.O_RDWR, 0), ("fchmod", 4, 0o644), ("futimens", 4, 7),
             ("append", "n" * 256, "x")]
    assert perform(world.probe(mode), calls) == perform(world.unconfined_probe(cwd=world.sibling), calls)


def test_deep_files_are_still_judged(world):
    perform(world.unconfined_probe(cwd=world.sibling), [*DESCENT, ("append", "a", "private")])
    descent = [call for call in DESCENT if call[0] == "chdir"]
    calls = [("chdir", world.sibling), *descent, ("cat", "a")]
    assert perform(world.probe(flags=["--no-ask"]), calls)[-1].outcome == "EACCES"
    assert perform(world.probe(flags=["--read", world.sibling]), calls)[-1].text == "private"
    assert perform(world.probe(flags=["--no-ask"]), [*DESCENT, ("append", ".envrc", "x")])[-1].outcome == "EACCES"
