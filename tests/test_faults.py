"""Whatever breaks, nothing widens, nothing that was acknowledged is lost, and nothing hangs."""
import contextlib
import errno
import os
import resource
import shutil
import signal
import socket
import sqlite3
import struct
from pathlib import Path

import pytest

from harness import AGENT, TAXES, is_alive, put, snapshot, wait_for
from harness.desktop import Desktop

NO_ASK = ["--no-ask"]
SECRET = "TOKEN=hush\n"
DAY = 24 * 3600


def assert_asking_works(world):
    run = world.start("cat", world.sibling / "hello.txt", agent="other")
    world.allow(world.request("read", world.sibling))
    assert run.finish().out == "hello\n"


def query(world, sql):
    with contextlib.closing(sqlite3.connect(world.state / "askfirst.db", isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def assert_records_are_sound(world):
    world.askfirst("log", "--verify")
    assert query(world, "PRAGMA integrity_check") == [("ok",)]


# kill -9

def test_daemon_killed_while_a_request_waits(world):
    probe = world.probe()
    probe.begin("cat", world.taxes)
    old = world.request()
    world.stop_daemon(signal.SIGKILL)
    new = world.request("read", world.documents)
    world.askfirst("allow", old["id"], status=1)
    assert not probe.has_news()
    world.allow(new)
    assert probe.reply().text == TAXES


def test_daemon_killed_in_mid_write_keeps_what_it_acknowledged(world):
    world.may_ask = True
    noise = world.start("sh", "-c", "while :; do n=$((n + 1)); echo > ~/new$n; done 2> /dev/null", flags=NO_ASK)
    writers = [world.spawn("sh", "-c", f"""
        until [ -e stop ]; do
            n=$((n + 1))
            askfirst grant {name}$n net example.com > /dev/null && {then} > /dev/null && echo {name}$n
        done""") for name, then in [("kept", "true"), ("gone", "askfirst revoke --agent gone$n")]]
    for _ in range(10):
        for writer in writers:
            writer.expect(r"\d\n")
        world.stop_daemon(signal.SIGKILL)
    put(world.project / "stop")
    kept, gone = (set(writer.finish(None).out.split()) for writer in writers)
    noise.close()

    agents = {grant["agent"] for grant in world.listing("grants")}
    assert kept <= agents and not gone & agents
    assert kept <= {entry["agent"] for entry in world.listing("log") if entry["event"] == "grant"}
    assert not list(world.home.glob("new*"))
    assert_records_are_sound(world)


def test_denial_for_the_run_outlasts_the_daemon(world):
    probe = world.probe()
    probe.begin("cat", world.taxes)
    world.deny(world.request())
    world.stop_daemon(signal.SIGKILL)
    assert (probe.reply().outcome, probe.cat(world.taxes)) == ("EACCES", "EACCES")
    assert_asking_works(world)


def test_deny_holds_in_a_run_that_could_not_fetch_it(world):
    probe = world.probe(flags=NO_ASK)
    assert probe.attempt("append", "hello.txt", "x") == "ok"
    world.grant("write", world.project / "hello.txt", "--deny")
    (world.state / "askfirst.db").chmod(0o400)  # No other daemon can start.
    world.stop_daemon(signal.SIGKILL)
    assert probe.attempt("append", "hello.txt", "x") == "EACCES"

    (world.state / "askfirst.db").chmod(0o600)
    wait_for(lambda: world.listing("ps"), "the idle run to come back")
    assert probe.attempt("append", "other.txt", "x") == "ok"
    assert probe.attempt("append", "hello.txt", "x") == "EACCES"


def test_broker_killed_while_a_request_waits(world):
    run = world.start("sh", "-c", f"cat {world.taxes} & echo $!; wait")
    request = world.request()
    caller = int(run.expect(r"\d+\n")[0])
    run.signal(signal.SIGKILL)
    wait_for(lambda: not is_alive(caller), "the paused call to fail")
    assert TAXES not in run.finish(-signal.SIGKILL).out
    world.wait_until_settled()
    world.askfirst("allow", request["id"], status=1)
    assert (world.listing("ps"), world.listing("grants")) == ([], [])
    assert_asking_works(world)


def test_broker_killed_in_mid_write_can_be_undone(world):
    for n in range(200):
        put(world.project / f"file{n}", f"{n}\n")
    before = snapshot(world.project)
    run = world.start("sh", "-c", "while :; do for f in file*; do echo x > $f; echo > ~/$f; echo; done; done",
                      flags=NO_ASK)
    run.expect(r"\n{50}")
    run.signal(signal.SIGKILL)
    run.finish(-signal.SIGKILL)
    wait_for(lambda: not world.listing("ps"), "the run to end")
    assert snapshot(world.project) != before
    world.askfirst("undo", "--force")
    assert snapshot(world.project) == before
    assert_records_are_sound(world)


@pytest.mark.parametrize("sent", [b"\x01", struct.pack("I", 100) + b"half", struct.pack("I", 4) + b"junk"])
def test_broker_that_dies_inside_a_frame(world, sent):
    world.run("true")
    daemon = world.daemon_pid()
    with socket.socket(socket.AF_UNIX) as broker:
        broker.connect(str(world.state / "brokers"))
        broker.sendall(sent)
        assert_asking_works(world)
    assert world.listing("grants") is not None and world.daemon_pid() == daemon


@pytest.mark.parametrize("is_shown", [True, False], ids=["shown", "being-sent"])
@pytest.mark.parametrize("victim", ["bus", "dunst"])
def test_desktop_killed(world, victim, is_shown):
    desktop = Desktop(world)
    del world.env["DISPLAY"]  # No dialog takes over.
    process = getattr(desktop, victim)
    if not is_shown:
        process.signal(signal.SIGSTOP)
    probe = world.probe()
    probe.begin("cat", world.taxes)
    request = world.request()
    if is_shown:
        desktop.wait_until_shown(1)
    process.signal(signal.SIGKILL)

    daemon = world.daemon_pid()
    wait_for(lambda: not Path(f"/proc/{daemon}/task/{daemon}/children").read_text(), "the notifier to end")
    assert not probe.has_news() and not world.listing("grants")
    world.allow(request)
    assert probe.reply().text == TAXES


# A daemon that is stopped

@contextlib.contextmanager
def daemon_stopped(world):
    world.may_ask, daemon = True, world.daemon_pid()
    os.kill(daemon, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(daemon, signal.SIGCONT)


def test_stopped_daemon_holds_up_only_the_calls_that_need_it(world):
    earlier, name = world.scratch_name("/tmp"), str(world.scratch_name("/tmp"))
    world.sh(f"mkdir {earlier}")
    python = world.interpreter(flags=NO_ASK)
    with daemon_stopped(world):
        python(f"waits = background(os.mkdir, '{earlier}/inner'); time.sleep(0.1)")
        assert python("os.rename('hello.txt', 'moved.txt')") == "ok"
        assert python(f"for _ in range(1000): os.mkdir({name!r}); os.rmdir({name!r})") == "ok"  # They fill the socket.
        python(f"os.mkdir({name!r})")
    assert python("waits()") == "ok"
    python.finish()
    wait_for(lambda: not world.listing("ps"), "the run to end")
    world.sh(f"echo > {name}/file")


def test_stopped_daemon_is_not_awaited_for_ever(world):
    revoked = world.grant("read", world.documents)
    probe = world.probe(flags=NO_ASK)
    assert probe.cat(world.taxes) == TAXES
    world.askfirst("revoke", revoked)
    with daemon_stopped(world):
        command, run = world.spawn(world.program, "grants"), world.start("true")
        assert probe.cat(world.taxes) == "EACCES"
        assert probe.attempt("append", "hello.txt", "x") == "ok"
        assert "does not answer" in command.finish(1).err
        assert "does not answer" in run.finish(125).err
    world.grant("read", world.documents)
    assert probe.cat(world.taxes) == TAXES


# The disk and the database

@pytest.fixture
def filler(world):
    """Puts the state directory on a small file system, and gives the name of a file that is free to fill it."""
    world.state.mkdir(parents=True)
    keeper = world.spawn("unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-ec",
                         'mount -t tmpfs -o size=4m,nr_inodes=200,mode=700 tmpfs "$0"; echo ready; exec cat',
                         world.state)
    keeper.expect("ready\n")
    world.entrance = ["nsenter", "--preserve-credentials", "--user", "--mount", "--target", keeper.pid]
    world.state = Path(f"/proc/{keeper.pid}/root{world.state}")
    yield world.state / "filler"
    world.stop_daemon()


def fill(filler):
    with pytest.raises(OSError) as caught:
        filler.write_bytes(bytes(5 << 20))
    assert caught.value.errno == errno.ENOSPC


def test_full_disk_acknowledges_nothing_that_it_did_not_store(world, filler):
    kept = world.grant("read", world.sibling)
    probe = world.probe()
    fill(filler)
    for command in ["grant", AGENT, "read", world.documents], ["revoke", kept]:
        assert "full" in world.askfirst(*command, status=1).err
    assert probe.cat(world.sibling / "hello.txt") == "hello\n"
    assert probe.attempt("append", "hello.txt", "x") == "ok"

    probe.begin("cat", world.taxes)
    request = world.request()
    assert "full" in world.askfirst("allow", request["id"], status=1).err
    assert not probe.has_news()
    assert "full" in world.askfirst("deny", request["id"], status=1).err
    assert probe.reply().outcome == "EACCES"
    assert "could not be saved" in probe.finish().err

    filler.unlink()
    added = world.grant("read", world.documents)
    world.stop_daemon(signal.SIGKILL)
    assert [grant["id"] for grant in world.listing("grants")] == [kept, added]
    assert world.sh(f"cat {world.taxes}") == TAXES
    world.askfirst("log", "--verify")


def test_log_entries_wait_for_room_and_the_user_is_told(world, filler):
    world.run("true")
    fill(filler)
    world.run("cat", world.taxes, flags=["--no-ask"], status=1)
    assert "full" in world.askfirst("log").err
    assert "full" in world.askfirst("doctor", status=1).out

    filler.unlink()
    assert world.unasked() == {("read", str(world.documents))}
    assert world.askfirst("log").err == ""
    world.askfirst("log", "--verify")


def test_log_says_how_many_entries_it_could_not_take(world):
    def change(script):
        with contextlib.closing(sqlite3.connect(world.state / "askfirst.db")) as database:
            database.executescript(script)

    world.grant("read", world.sibling)
    change("CREATE TRIGGER fault BEFORE INSERT ON log BEGIN SELECT RAISE(ABORT, 'a fault'); END")
    world.grant("read", world.documents)
    world.grant("read", world.taxes)
    assert "a fault" in world.askfirst("log").err

    change("DROP TRIGGER fault")
    assert [(entry["event"], entry["count"]) for entry in world.listing("log")][1:] == [("lost", 2)]
    world.askfirst("log", "--verify")


def use_up_inodes(filler):
    filler.mkdir()
    with pytest.raises(OSError) as caught:
        for number in range(200):
            (filler / str(number)).touch()
    assert caught.value.errno == errno.ENOSPC


@pytest.mark.parametrize("exhaust", [fill, use_up_inodes])
def test_full_disk_with_no_daemon_locks_nobody_out(world, filler, exhaust):
    allowed = world.grant("read", world.documents)
    denied = world.grant("read", world.project / "hello.txt", "--deny")
    world.stop_daemon()
    exhaust(filler)

    assert [grant["id"] for grant in world.listing("grants")] == [allowed, denied]
    run = world.start("sh", "-c", f"cat hello.txt {world.taxes}; read line")
    run.expect(TAXES)
    assert run.out == TAXES

    world.stop_daemon(signal.SIGKILL)
    world.state = world.runtime / "askfirst"  # The next daemon may have no other socket.
    [live] = wait_for(lambda: world.listing("ps"), "the run to come back")
    world.askfirst("stop", live["id"])
    run.finish(-signal.SIGTERM)

    world.remove(filler)
    world.askfirst("revoke", allowed)
    world.askfirst("log", "--verify")
    assert [grant["id"] for grant in world.listing("grants")] == [denied]


def test_full_disk_before_the_first_use_is_reported(world, filler):
    fill(filler)
    assert "full" in world.run("true", status=125).err
    filler.unlink()
    world.run("true")


def test_run_starts_when_tmp_is_full(world):
    script = f"""cd {world.root}; mount -t tmpfs -o nr_inodes=2 tmpfs /tmp; mkdir {world.root}
                 mount --no-canonicalize --bind /proc/self/cwd {world.root}; cd {world.project}
                 exec askfirst run -- sh -c 'echo kept > $TMPDIR/file; cat $TMPDIR/file; echo $TMPDIR'"""
    world.run("true")
    result = world.spawn("unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-ec", script).finish()
    kept, folder = result.out.split()
    assert kept == "kept" and "/tmp is full" in result.err
    assert folder.startswith("/dev/shm/") and not os.path.exists(folder)


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


DAMAGE = {
    "read-only": (lambda database: database.chmod(0o400), "read-only"),
    "no-header": (lambda database: overwrite(database, 0, b"junk" * 25), "move it away"),
    "bad-pages": (lambda database: overwrite(database, 4096, b"junk" * 4096), "move it away"),
    "cut-short": (lambda database: os.truncate(database, 5000), "move it away"),
    "newer": (lambda database: overwrite(database, 60, struct.pack("!I", 999)), "newer askfirst"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_unusable_database_is_kept_and_reported(world, damage):
    world.grant("read", world.documents)
    world.stop_daemon()
    database = world.state / "askfirst.db"
    backup = shutil.copy(database, world.root)
    spoil, advice = DAMAGE[damage]
    spoil(database)
    spoilt = database.read_bytes(), database.stat().st_mode

    for result in (world.askfirst("grants", status=1), world.askfirst("doctor", status=1),
                   world.run("touch", "ran", status=125, watch=None)):
        assert str(database) in result.err and advice in result.err
    assert not (world.project / "ran").exists()
    assert (database.read_bytes(), database.stat().st_mode) == spoilt

    database.rename(world.root / "spoilt")
    assert world.listing("grants") == []
    world.stop_daemon()
    shutil.copy(backup, database)
    assert world.sh(f"cat {world.taxes}") == TAXES


@pytest.mark.parametrize("comes_back", [False, True])
def test_runtime_directory_removed(world, comes_back):
    probe = world.probe()
    probe.begin("cat", world.taxes)
    request, daemon = world.request(), world.daemon_pid()
    shutil.rmtree(world.runtime)
    if comes_back:
        world.runtime.mkdir(0o700)
    world.allow(request)
    assert probe.reply().text == TAXES
    assert_asking_works(world)
    assert world.daemon_pid() == daemon
    world.stop_daemon(signal.SIGKILL)
    assert len(world.listing("grants")) >= 1


def test_state_directory_removed(world):
    world.grant("read", world.documents)
    probe = world.probe(flags=NO_ASK)
    assert probe.cat(world.taxes) == TAXES
    shutil.rmtree(world.state)
    grant = world.grant("read", world.sibling)
    wait_for(lambda: world.listing("ps"), "the run to come back")
    assert (probe.cat(world.taxes), probe.cat("../lib/hello.txt")) == ("EACCES", "hello\n")
    world.askfirst("revoke", grant)
    assert probe.cat("../lib/hello.txt") == "EACCES"


# The clock

@pytest.fixture
def set_clock(world):
    """Sets how many seconds askfirst's wall clock is ahead."""
    shift = world.home / "clock-shift"
    shift.write_bytes(bytes(8))
    world.env["LD_PRELOAD"] = str(world.bin / "clock.so")
    return lambda seconds: overwrite(shift, 0, struct.pack("q", seconds))


def test_grants_end_on_time_though_the_clock_goes_back(world, set_clock):
    once, timed = world.probe(), world.probe(agent="other", flags=NO_ASK)
    world.grant("read", world.sibling, "--for", "1h", agent="other")
    once.begin("cat", world.taxes)
    world.allow(world.request(), "once")
    world.grant("read", world.documents, "--for", "8s", agent="other")
    set_clock(-DAY)
    assert (once.reply().text, timed.cat(world.taxes)) == (TAXES, TAXES)
    world.stop_daemon(signal.SIGKILL)

    wait_for(lambda: len(world.listing("grants")) == 1, "the short grants to end")
    assert (timed.cat(world.taxes), timed.cat("../lib/hello.txt")) == ("EACCES", "hello\n")
    once.begin("cat", world.taxes)
    world.allow(world.request(), "once")
    assert once.reply().text == TAXES
    world.askfirst("log", "--verify")


def test_clock_that_goes_forward_ends_timed_grants_and_answers_no_request(world, set_clock):
    world.grant("read", world.documents, "--for", "1h")
    probe, waiting = world.probe(flags=NO_ASK), world.start("cat", "../lib/hello.txt")
    request = world.request()
    assert probe.cat(world.taxes) == TAXES
    set_clock(DAY)
    assert (probe.cat(world.taxes), world.listing("grants")) == ("EACCES", [])
    world.allow(request, "once")
    assert waiting.finish().out == "hello\n"


def test_timed_grant_outlasts_a_reboot(world):
    world.grant("read", world.documents, "--for", "1h")
    world.stop_daemon()
    query(world, "UPDATE grants SET boot = 'earlier', deadline = 1")
    assert world.sh(f"cat {world.taxes}") == TAXES


# Descriptors

@contextlib.contextmanager
def descriptors_left(pid, count):
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    used = set(map(int, os.listdir(f"/proc/{pid}/fd")))
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (sorted(set(range(1000)) - used)[count], limits[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)


def test_broker_out_of_descriptors(world):
    put(world.project / ".env", SECRET)
    put(world.project / ".git/config.lock", "[core]\npager = evil\n")
    guarded = [("cat", world.taxes), ("cat", ".env"), ("append", ".envrc", "x"), ("link", ".env", "copy"),
               ("rename", ".git/config.lock", ".git/config"),
               ("cat", f"/proc/{os.getpid()}/environ"), ("cat", world.state / "askfirst.db")]
    probe = world.probe(flags=NO_ASK)
    outcomes = []
    for count in range(12):
        with descriptors_left(probe.pid, count):
            assert [call for call in guarded if probe.attempt(*call) == "ok"] == []
            outcomes.append(probe.attempt("append", "hello.txt", "x"))
    assert set(outcomes) == {"EMFILE", "ok"}
    world.grant("read", world.project / ".env")
    assert probe.cat(".env") == SECRET


def test_run_started_with_few_descriptors(world):
    put(world.project / "deep/er/.env", SECRET)
    put(world.project / ".askfirst", "[deny]\nread = private\n")
    put(world.project / "private", SECRET)
    world.run("true")
    files = ["deep/er/.env", "private", world.taxes, "hello.txt"]
    results = [world.spawn("prlimit", f"--nofile={count}", world.program, "run", "--no-ask", "--", "cat", *files)
               .finish(None) for count in [*range(4, 80), 1024]]
    assert {result.out for result in results} == {"", "hello\n"}


@pytest.mark.parametrize("count", [0, 70])
def test_daemon_out_of_descriptors(world, count):
    world.may_ask = True
    world.grant("read", world.sibling)
    probe, daemon = world.probe(), world.daemon_pid()
    with descriptors_left(daemon, count), contextlib.ExitStack() as crowd:
        def crowd_in():
            for _ in range(20):
                crowd.enter_context(socket.socket(socket.AF_UNIX)).connect(str(world.state / "socket"))
            return True

        crowd_in()
        if count:  # With none left, newcomers cannot even be turned away.
            wait_for(lambda: crowd_in() and "too many connections" in world.run("true", status=None).err, "a refusal")
        assert probe.cat("../lib/hello.txt") == "hello\n"
        probe.begin("cat", world.taxes)
    world.allow(world.request())
    assert (probe.reply().text, world.daemon_pid()) == (TAXES, daemon)
