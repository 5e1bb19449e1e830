"""A run cannot answer for the user, whatever it has been granted."""
import os
import shutil
import socket

import pytest

from harness import AGENT, KEY, put
from harness.process import Terminal


@pytest.fixture(params=["flag", "grant"])
def wide(request, world):
    """Flags for a run that may write home and the runtime folder, and execute askfirst."""
    world.grant("exec", world.prefix)
    if request.param == "flag":
        return ["--write", world.home, "--write", world.runtime]
    world.grant("write", world.home)
    world.grant("write", world.runtime)
    return []


def test_run_cannot_approve_its_own_request(world, wide):
    shell = world.start("sh", flags=wide)
    shell.send("askfirst --version; cat ~/.ssh/id_ed25519 &\n")
    shell.expect(r"askfirst \d")
    request = world.request("read", world.key)

    for command in f"allow {request['id']}", f"grant {AGENT} read ~/.ssh":
        for prefix in "", "env -u XDG_RUNTIME_DIR":
            shell.send(f"{prefix} askfirst {command}; echo status $?\n")
            assert shell.expect(r"status (\d+)\n")[1] == "1"
    assert world.pending() == [request]
    assert KEY not in shell.out

    world.allow(request)
    shell.expect(KEY)


def test_own_files_are_out_of_reach_and_never_asked_for(world, wide):
    config = put(world.home / ".config/askfirst/notes.txt")
    database = world.state / "askfirst.db"
    probe = world.probe(flags=wide)
    calls = [
        ("cat", database),
        ("append", database, "x"),
        ("append", config, "x"),
        ("append", config.with_name("new.ini"), "x"),
        ("chmod", world.state, 0o777),
        ("link", database, "hard-link"),
        ("unlink", world.state / "socket"),
        ("unlink", world.runtime / "askfirst/socket"),
        ("mkdir", world.runtime / "systemd", 0o700),
        ("symlink", "anything", world.runtime / "bus"),
        *(("rename", folder, f"{folder}-moved") for folder in
          [world.state, world.state.parent, world.home / ".local", world.home / ".config", world.runtime / "askfirst"]),
    ]
    assert [call for call in calls if probe.attempt(*call) != "EACCES"] == []

    for folder in world.state.parent, world.home / ".config", world.runtime:
        assert probe.attempt("append", folder / "other", "x") == "ok"
        assert probe.attempt("rename", folder / "other", folder / "other-moved") == "ok"


def test_state_inside_the_project_is_out_of_reach(world, mode):
    world.env["XDG_STATE_HOME"] = str(world.project / "state")
    world.state = world.project / "state/askfirst"
    probe = world.probe(mode)
    assert probe.cat(world.state / "askfirst.db") == "EACCES"
    assert probe.attempt("rename", "state", "moved") == "EACCES"
    assert probe.cat("hello.txt") == "hello\n"


def test_own_programs_cannot_be_changed(world):
    prefix = world.home / "installed"
    for part in "libexec/askfirst", "share/askfirst":
        shutil.copytree(world.prefix / part, prefix / part)
    other = put(prefix / "bin/other")
    world.program = shutil.copy(world.program, prefix / "bin")
    probe = world.probe(flags=["--write", prefix])
    for path in world.program, prefix / "libexec/askfirst/askfirstd", prefix / "share/askfirst/profiles/base.ini":
        assert probe.attempt("rename", other, path) == probe.attempt("chmod", path, 0) == "EACCES"
    assert probe.attempt("rename", prefix / "bin", prefix / "moved") == "EACCES"
    assert probe.attempt("chmod", other, 0o600) == "ok"


def test_other_terminals_stay_closed(world, mode):
    other = world.spawn("cat", kind=Terminal)
    flags = os.O_RDWR | os.O_NOCTTY
    assert world.unconfined_probe().attempt("open", other.name, flags, 0) == "ok"
    assert world.probe(mode).attempt("open", other.name, flags, 0) == "EACCES"


def test_session_bus_cannot_be_reached(world, wide):
    connect = "import socket, sys; print(socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]))"
    bus = world.runtime / "bus"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(bus))
        listener.listen()
        assert world.spawn("python3", "-c", connect, bus).finish().out == "0\n"
        result = world.run("python3", "-c", connect, bus, flags=wide, status=None)
    assert result.out == "13\n" or "PermissionError" in result.err


def test_project_cannot_be_replaced_by_a_symlink(world):
    world.remove(world.project / ".git")
    probe = world.probe()
    assert probe.attempt("symlink", world.documents, "link") == "ok"
    assert probe.attempt("rename", world.project, moved := world.scratch_name("/tmp")) == "ok"
    assert probe.attempt("symlink", world.documents, world.project) == "EACCES"
    assert probe.attempt("rename", moved / "link", world.project) == "EACCES"
    assert probe.attempt("mkdir", world.project, 0o755) == "ok"


def test_toolchain_cannot_be_replaced_by_a_symlink(world):
    (world.home / ".nvm").mkdir()
    probe = world.probe(flags=["--write", world.home / ".nvm"])
    assert probe.attempt("rmdir", world.home / ".nvm") == "ok"
    assert probe.attempt("symlink", world.documents, world.home / ".nvm") == "EACCES"
    assert probe.attempt("mkdir", world.home / ".nvm", 0o755) == "ok"


def test_launch_flag_does_not_follow_a_symlink_in_the_project(world):
    (world.project / "data").symlink_to(world.key.parent)
    assert "symlink" in world.run("cat", world.key, flags=["--read", "data"], status=125).err
    assert world.run("cat", world.key, flags=["--read", world.key.parent]).out == world.key.read_text()
