"""No spelling of a path reaches a file that the policy closes. Each test then opens the file up and tries again."""
import os
import signal

import pytest

from harness import AT_FDCWD, KEY, TAXES, is_alive, put, snapshot, wait_for

NO_ASK = ["--no-ask"]
SHIM_MARK = 0x61736b6669727374


@pytest.mark.parametrize("way", ["direct", "symlink", "folder symlink", "dot-dot", "dirfd", "proc root", "proc cwd",
                                 "proc fd", "dev fd"])
def test_reading_a_secret(world, mode, way):
    probe = world.probe(mode, flags=NO_ASK)
    assert probe.attempt("symlink", world.key, "key") == probe.attempt("symlink", "../../.ssh", "ssh") == "ok"
    folder, key = probe.open(world.key.parent, os.O_PATH), probe.open(world.key, os.O_PATH)
    start, path = {
        "direct": (AT_FDCWD, world.key),
        "symlink": (AT_FDCWD, "key"),
        "folder symlink": (AT_FDCWD, "ssh/id_ed25519"),
        "dot-dot": (AT_FDCWD, ".git/../../../.ssh/id_ed25519"),
        "dirfd": (folder, "id_ed25519"),
        "proc root": (AT_FDCWD, f"/proc/self/root{world.key}"),
        "proc cwd": (AT_FDCWD, "/proc/self/cwd/../../.ssh/id_ed25519"),
        "proc fd": (AT_FDCWD, f"/proc/self/fd/{key}"),
        "dev fd": (AT_FDCWD, f"/dev/fd/{folder}/id_ed25519"),
    }[way]
    assert probe.attempt("openat", start, path, os.O_RDONLY, 0) == "EACCES"

    world.grant("read", world.key)
    assert probe.call("read", probe.call("openat", start, path, os.O_RDONLY, 0).value).text == KEY


def changes(world):
    """Calls that change ~/.ssh or take from it, in an order in which each can succeed."""
    key, folder = world.key, world.key.parent
    return [
        ("append", key, "x"),
        ("open", key, os.O_RDONLY | os.O_TRUNC, 0),
        ("open", key, os.O_ACCMODE, 0),
        ("truncate", key, 3),
        ("chmod", key, 0o644),
        ("chmod", "symlink-to-key", 0o640),
        ("chmod", folder, 0o750),
        ("chown", key, os.getuid(), os.getgid()),
        ("utimensat", AT_FDCWD, key, 1000, 0),
        ("setxattr", key, "user.note", "x", 0),
        ("creat", folder / "authorized_keys", 0o600),
        ("mkdir", folder / "new", 0o700),
        ("mknodat", AT_FDCWD, folder / "fifo", 0o10600),
        ("symlink", "anything", folder / "symlink"),
        ("link", key, "hard-link"),
        ("linkat", AT_FDCWD, "symlink-to-key", AT_FDCWD, "followed-link", 0x400),
        ("link", "hello.txt", folder / "planted"),
        ("renameat2", AT_FDCWD, "hello.txt", AT_FDCWD, key, 2),
        ("rename", "hello.txt", folder / "config"),
        ("rename", key, "taken"),
        ("unlink", folder / "known_hosts"),
        ("rmdir", folder / "empty"),
        ("rename", folder, "ssh"),
    ]


@pytest.fixture
def ssh(world):
    put(world.key.with_name("known_hosts"))
    world.key.with_name("empty").mkdir()
    (world.project / "symlink-to-key").symlink_to(world.key)
    return world.key.parent


@pytest.mark.parametrize("abi", [None, "2"], ids=["this-kernel", "abi-2"])
def test_changing_or_taking_a_secret(world, ssh, mode, abi):
    before = snapshot(ssh), snapshot(world.project)
    probe = world.probe(mode, flags=NO_ASK, env=abi and {"ASKFIRST_LANDLOCK_ABI": abi})
    assert [call for call in changes(world) if probe.attempt(*call) != "EACCES"] == []
    assert (snapshot(ssh), snapshot(world.project)) == before

    world.grant("write", ssh)
    assert [call for call in changes(world) if probe.attempt(*call) != "ok"] == []


def test_grant_for_home_does_not_open_secrets(world, ssh):
    probe = world.probe(flags=[*NO_ASK, "--write", world.home])
    assert probe.attempt("append", world.taxes, "x") == "ok"
    assert probe.cat(world.key) == "EACCES"
    assert [call for call in changes(world) if probe.attempt(*call) != "EACCES"] == []


def test_readable_file_cannot_be_changed_through_its_descriptor(world, mode):
    world.grant("read", world.documents)
    probe = world.probe(mode, flags=NO_ASK)
    fd = probe.open(world.taxes)
    calls = [
        ("fchmod", fd, 0o600),
        ("fchown", fd, os.getuid(), os.getgid()),
        ("futimens", fd, 1000),
        ("fsetxattr", fd, "user.note", "x", 0),
        ("chmod", f"/proc/self/fd/{fd}", 0o640),
        ("fchownat", fd, "", os.getuid(), os.getgid(), 0x1000),
        ("linkat", AT_FDCWD, f"/proc/self/fd/{fd}", AT_FDCWD, "hard-link", 0x400),
    ]
    before = snapshot(world.documents)
    assert [call for call in calls if probe.attempt(*call) != "EACCES"] == []
    assert probe.attempt("append", f"/proc/self/fd/{fd}", "x") == "EACCES"
    assert snapshot(world.documents) == before

    world.grant("write", world.documents)
    assert [call for call in calls if probe.attempt(*call) != "ok"] == []


@pytest.mark.parametrize("abi", [None, "2"], ids=["this-kernel", "abi-2"])
@pytest.mark.parametrize("flags", [os.O_RDONLY, os.O_WRONLY, os.O_ACCMODE, os.O_RDONLY | os.O_TRUNC])
def test_imitating_the_shim_gains_nothing(world, flags, abi):
    probe = world.probe("static", flags=NO_ASK, env=abi and {"ASKFIRST_LANDLOCK_ABI": abi})
    assert probe.syscall("openat", AT_FDCWD, world.key, flags, 0, 0, SHIM_MARK).outcome == "EACCES"
    assert world.key.read_text() == KEY
    assert probe.syscall("openat", AT_FDCWD, "hello.txt", os.O_RDONLY, 0, 0, SHIM_MARK).outcome == "ok"


def test_imitating_the_shim_does_not_truncate_a_readable_file(world):
    probe = world.probe("static", flags=[*NO_ASK, "--read", world.documents], env={"ASKFIRST_LANDLOCK_ABI": "2"})
    assert probe.syscall("openat", AT_FDCWD, world.taxes, os.O_TRUNC, 0, 0, SHIM_MARK).outcome == "EACCES"
    assert probe.cat(world.taxes) == TAXES


def test_imitating_the_shim_does_not_unseal(world):
    denial = world.grant("read", world.project / "hello.txt", "--deny")
    probe = world.probe("static")
    call = "openat", AT_FDCWD, "hello.txt", os.O_RDONLY, 0, 0, SHIM_MARK
    assert probe.syscall(*call).outcome == "EACCES"
    world.askfirst("revoke", denial)
    assert probe.syscall(*call).outcome == "ok"


@pytest.mark.parametrize("swap", ["memory", "symlink"])
def test_path_swapped_by_another_thread(world, mode, swap):
    def race():
        world.host("rm -f link-0 link-1")
        run = world.start_program(mode, "race", swap, "hello.txt", world.key, flags=NO_ASK)
        return [int(count) for count in run.finish().out.split()]

    own, reached, refused = race()
    assert own and refused and not reached
    assert world.key.read_text() == KEY

    world.grant("write", world.key)
    assert race()[1] > 0


def test_proc_entries_of_outsiders(world, mode):
    outsider = world.unconfined_probe(cwd=world.key.parent, env={"TOKEN": "secret"})
    fd = outsider.open(world.key)
    probe = world.probe(mode)
    paths = [f"/proc/{outsider.pid}/{entry}" for entry in ["environ", "maps", "mem", f"fd/{fd}", "cwd/id_ed25519"]]
    assert [path for path in paths if outsider.attempt("open", path, os.O_RDONLY, 0) != "ok"] == []

    paths += [f"/proc/{pid}/{entry}" for pid in (probe.pid, world.daemon_pid()) for entry in ["environ", "mem", "fd/0"]]
    assert [path for path in paths if probe.attempt("open", path, os.O_RDONLY, 0) != "EACCES"] == []
    assert f"HOME={world.home}" in probe.cat("/proc/self/environ")


def test_nothing_widens_when_the_broker_dies(world):
    run = world.start("sh", "-c", """
        exec 3<&0
        (read go <&3; read key < ~/.ssh/id_ed25519; echo "$key"; echo x >> ~/.ssh/id_ed25519) &
        echo $!; wait""", flags=NO_ASK)
    orphan = int(run.expect(r"\d+\n")[0])
    run.signal(signal.SIGKILL)
    wait_for(lambda: run.status, "the broker to die")
    run.send("go\n")
    wait_for(lambda: not is_alive(orphan), "the orphan to exit")
    assert KEY not in run.finish(-signal.SIGKILL).out
    assert world.key.read_text() == KEY
