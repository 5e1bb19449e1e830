"""The boundary holds with any one layer taken away: the shim, the daemon, or the broker's judgement."""
import os
import signal

from harness import KEY, TAXES, put, snapshot

NO_ASK = ["--no-ask"]


def tamper(probe, world):
    """Tries each way to read or change ~/Documents, and returns the outcomes."""
    folder, taxes = world.documents, world.taxes
    return {
        "read": probe.attempt("cat", taxes),
        "list": probe.attempt("open", folder, os.O_DIRECTORY),
        "append": probe.attempt("append", taxes, "x"),
        "empty": probe.attempt("open", taxes, os.O_WRONLY | os.O_TRUNC),
        "create": probe.attempt("append", folder / "new", "x"),
        "mkdir": probe.attempt("mkdir", folder / "folder", 0o755),
        "symlink": probe.attempt("symlink", "x", folder / "symlink"),
        "link": probe.attempt("link", taxes, world.project / "linked"),
        "rename": probe.attempt("rename", taxes, world.project / "taken"),
        "unlink": probe.attempt("unlink", folder / "old"),
    }


def assert_out_of_reach(probe, world):
    put(world.documents / "old")
    before = snapshot(world.documents)
    assert {way: outcome for way, outcome in tamper(probe, world).items() if outcome not in ("EACCES", "EXDEV")} == {}
    assert probe.cat(world.key) == "EACCES"
    assert probe.attempt("append", world.key, "x") == "EACCES"
    assert (snapshot(world.documents), world.key.read_text()) == (before, KEY)
    assert probe.cat("hello.txt") == "hello\n"


def assert_within_reach(probe, world):
    assert probe.cat(world.taxes) == TAXES
    assert set(tamper(probe, world).values()) == {"ok"}


def test_without_the_shim(world):
    probe = world.probe("no-shim", flags=NO_ASK)
    assert_out_of_reach(probe, world)
    world.grant("write", world.documents)
    assert_within_reach(probe, world)


def test_without_the_daemon(world, mode):
    probe = world.probe(mode)
    database = world.state / "askfirst.db"
    database.chmod(0o400)  # No other daemon can start.
    world.stop_daemon(signal.SIGKILL)
    assert_out_of_reach(probe, world)
    assert probe.attempt("append", "made", "x") == "ok"
    assert "askfirstd cannot be reached" in probe.finish().err

    database.chmod(0o600)
    world.grant("write", world.documents)
    assert_within_reach(world.probe(mode), world)


def test_with_a_broker_that_lets_every_call_through(world, mode):
    world.grant("write", world.documents)
    probe = world.probe(mode, flags=NO_ASK, env={"LD_PRELOAD": str(world.bin / "continue.so")})
    assert_out_of_reach(probe, world)
    assert probe.attempt("append", "hello.txt", "x") == "EACCES"  # Only the broker could have written that.
    assert_within_reach(world.probe(mode), world)
