"""A database that is damaged, locked by another program, or on a network file system."""
import contextlib
import signal
import sqlite3

import pytest

from harness import AGENT, TAXES, put, wait_for

NO_ASK = ["--no-ask"]


def connect(world):
    return contextlib.closing(sqlite3.connect(world.state / "askfirst.db", isolation_level=None))


@contextlib.contextmanager
def locked(world):
    with connect(world) as database:
        database.execute("BEGIN EXCLUSIVE")
        yield


def database_check(world, status=0):
    [check] = [check for check in world.listing("doctor", status=status) if check["check"] == "database"]
    return check


def fill_log(world):
    world.grant("read", world.documents)
    world.run("cat", *(put(world.home / f"folder{n}/file") for n in range(100)), flags=NO_ASK, status=1)
    assert database_check(world)["status"] == "ok"
    world.stop_daemon()


@pytest.mark.parametrize("name", ["log", "log_by_run", "log_facets", "scratch"])
def test_doctor_fails_on_a_zeroed_page(world, name):
    fill_log(world)
    with connect(world) as database:
        [(page, size)] = database.execute("SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size"
                                          " WHERE name = ?", [name])
    with open(world.state / "askfirst.db", "r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))

    check = database_check(world, status=1)
    assert check["status"] == "failed"
    assert str(world.state / "askfirst.db") in check["detail"] and "move it away" in check["detail"]

    world.askfirst("revoke", "--agent", AGENT)
    assert world.listing("grants") == []
    (world.state / "askfirst.db").rename(world.root / "damaged")
    assert database_check(world)["status"] == "ok"


def test_doctor_fails_on_damage_inside_an_entry(world):
    fill_log(world)
    with connect(world) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    path = world.state / "askfirst.db"
    assert b"folder42" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"folder42", bytes(8)))
    assert "of the log was changed" in database_check(world, status=1)["detail"]


@pytest.mark.parametrize("is_running", [True, False], ids=["daemon-running", "cold"])
def test_lock_is_named(world, is_running):
    grant = world.grant("read", world.documents)
    if not is_running:
        world.stop_daemon()

    with locked(world):
        for result in (world.run("touch", "ran", status=125), world.askfirst("revoke", grant, status=1),
                       world.askfirst("grant", AGENT, "read", world.sibling, status=1),
                       world.askfirst("doctor", status=1)):
            assert f"{world.state}/askfirst.db is locked by another program" in result.err
        assert not (world.project / "ran").exists()
        assert [held["id"] for held in world.listing("grants")] == [grant]

    assert world.sh(f"cat {world.taxes}") == TAXES
    world.askfirst("doctor")


def test_live_run_goes_on_under_a_lock_and_is_logged_afterwards(world):
    world.grant("read", world.sibling)
    probe = world.probe()
    wait_for(lambda: world.listing("log", "--event", "start"), "the start to be logged")

    with locked(world):
        assert probe.cat("../lib/hello.txt") == "hello\n"
        probe.begin("cat", world.taxes)
        request = world.request()
        assert "locked" in world.askfirst("allow", request["id"], status=1).err
        assert "locked" in world.askfirst("deny", request["id"], status=1).err
        assert probe.reply().outcome == "EACCES"
        probe.finish()
        wait_for(lambda: not world.listing("ps"), "the run to end")

    def events():
        with connect(world) as database:
            return [event for event, in database.execute("SELECT event FROM log ORDER BY id")]

    wait_for(lambda: "end" in events(), "the entries to be written")
    assert events() == ["grant", "start", "use", "request", "answer", "denial", "end"]
    world.askfirst("log", "--verify")


def test_live_run_comes_back_to_a_new_daemon_under_a_lock(world):
    world.grant("read", world.documents)
    probe = world.probe(flags=NO_ASK)
    with locked(world):
        world.stop_daemon(signal.SIGKILL)
        wait_for(lambda: world.listing("ps"), "the run to come back")
        assert probe.cat(world.taxes) == TAXES


def uses_wal(world):
    """Bytes 18 and 19 of the header are 2 for a write-ahead log, and 1 for a rollback journal."""
    in_header = (world.state / "askfirst.db").read_bytes()[18:20] == b"\2\2"
    assert (world.state / "askfirst.db-wal").exists() == (world.state / "askfirst.db-shm").exists() == in_header
    return in_header


@pytest.mark.parametrize("was_local", [False, True], ids=["new", "moved-there"])
def test_no_write_ahead_log_on_nfs(world, was_local):
    if was_local:
        world.grant("read", world.sibling)
        assert uses_wal(world)
        world.stop_daemon(signal.SIGKILL)

    world.askfirst("grants", env={"LD_PRELOAD": str(world.bin / "nfs.so")})
    world.grant("read", world.documents)
    assert world.sh(f"cat {world.taxes}") == TAXES
    assert database_check(world)["status"] == "ok"
    assert not uses_wal(world)

    world.stop_daemon(signal.SIGKILL)
    assert len(world.listing("grants")) == 1 + was_local
    world.grant("net", "example.org")
    assert uses_wal(world)
