"""How the daemon starts, and what its death does."""
import signal
import stat
from pathlib import Path

from harness import TAXES, wait_for


def daemons_of(world):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "exe").readlink() == world.prefix / "libexec/askfirst/askfirstd" and \
                    f"HOME={world.home}".encode() in (process / "environ").read_bytes().split(b"\0"):
                found.append(int(process.name))
        except OSError:
            continue
    return found


def assert_asking_works(world):
    run = world.start("cat", world.taxes)
    world.allow(world.request())
    assert run.finish().out == TAXES


def test_first_command_starts_it_and_it_outlives_the_command(world):
    assert world.daemon_pid() is None
    world.run("true")
    first = world.daemon_pid()
    assert daemons_of(world) == [first]
    world.run("true")
    assert world.daemon_pid() == first


def test_it_gets_none_of_the_first_commands_secrets(world):
    env = {"MY_TOKEN": "made-up", "LC_TOKEN": "made-up", "ASKFIRST_UNDO_MB": "0", "TZ": "UTC"}
    world.run("true", env=env)
    entries = Path(f"/proc/{world.daemon_pid()}/environ").read_text().split("\0")
    assert {entry.split("=")[0] for entry in entries} & set(env) == {"TZ"}


def test_commands_at_once_start_one_daemon(world):
    commands = [world.spawn(world.program, "grant", f"agent{n}", "read", world.documents) for n in range(6)]
    for command in commands:
        command.finish()
    assert len(world.listing("grants")) == 6
    wait_for(lambda: daemons_of(world) == [world.daemon_pid()], "all daemons but one to leave")


def test_works_without_a_runtime_directory(world):
    del world.env["XDG_RUNTIME_DIR"]
    assert_asking_works(world)
    assert list(world.runtime.iterdir()) == []


def test_works_with_a_dead_session_bus(world):
    world.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={world.runtime}/gone"
    assert_asking_works(world)


def test_works_with_a_runtime_directory_too_long_for_a_socket_address(world):
    runtime = world.runtime / ("long" * 40)
    runtime.mkdir(0o700)
    world.env["XDG_RUNTIME_DIR"] = str(runtime)
    assert_asking_works(world)


def test_sessions_with_and_without_a_runtime_directory_share_it(world):
    run = world.start("cat", world.taxes)
    del world.env["XDG_RUNTIME_DIR"]
    world.allow(world.request())
    assert run.finish().out == TAXES


def test_files_follow_xdg_and_are_private(world):
    world.env["XDG_STATE_HOME"] = str(world.root / "state")
    default, world.state = world.state, world.root / "state/askfirst"
    world.grant("read", world.documents)
    assert not default.exists()
    assert any(path.is_socket() for path in (world.runtime / "askfirst").iterdir())
    for folder in world.state, world.runtime / "askfirst":
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_starts_again_after_a_crash(world):
    world.grant("read", world.sibling)
    world.stop_daemon(signal.SIGKILL)
    assert_asking_works(world)
    assert world.sh("cat ../lib/hello.txt") == "hello\n"


def test_its_death_does_not_allow_a_waiting_call(world):
    probe = world.probe()
    probe.begin("cat", world.taxes)
    world.request()
    world.stop_daemon(signal.SIGKILL)

    # The run may give up on the call, or put the question to the next daemon.
    world.may_ask = True
    wait_for(lambda: probe.has_news() or world.pending(), "a refusal or a new request")
    for request in world.pending():
        world.deny(request)
    assert probe.reply().outcome == "EACCES"
    assert probe.attempt("append", "hello.txt", "x") == "ok"


def test_live_run_hears_of_a_revocation_after_a_restart(world):
    grant = world.grant("read", world.documents)
    probe = world.probe(flags=["--no-ask"])
    assert probe.cat(world.taxes) == TAXES
    world.stop_daemon()
    world.askfirst("revoke", grant)
    assert probe.cat(world.taxes) == "EACCES"


def test_live_run_can_ask_after_a_restart(world):
    probe = world.probe()
    world.stop_daemon()
    probe.begin("cat", world.taxes)
    world.allow(world.request())
    assert probe.reply().text == TAXES
