"""dpkg replaces the last release's packages under its daemon and its runs. scripts/check-upgrade runs these."""
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from harness import KEY, TAXES, put, wait_for
from harness.trees import Shell, changed, checkpoint, picture

STAGE = Path("/askfirst-test")
HELPERS = Path("/usr/libexec/askfirst")


def install(packages):
    """Has root install the "old" or the "new" packages."""
    (STAGE / "orders").write_text(f"{packages}\n")
    assert (STAGE / "replies").read_text() == "0\n", (STAGE / "dpkg.log").read_text()


def daemon_is_old(world):
    return os.readlink(f"/proc/{world.daemon_pid()}/exe").endswith(" (deleted)")


def live_runs(world):
    return {run["id"] for run in world.listing("ps")}


def change_daemon(world):
    runs = live_runs(world)
    world.stop_daemon()
    wait_for(lambda: live_runs(world) == runs, "the runs to come back")
    assert not daemon_is_old(world)


@pytest.fixture(autouse=True)
def old_release(world):
    install("old")
    assert world.askfirst("--version").out == "askfirst 0.1.0\n"


@pytest.fixture(params=["old-daemon", "new-daemon"])
def upgrade(request, world):
    """A function that installs the new packages, and then either leaves the old daemon or ends it."""
    def upgrade():
        install("new")
        assert world.askfirst("--version").out == f"askfirst {os.environ['ASKFIRST_VERSION']}\n"
        assert daemon_is_old(world)
        if request.param == "new-daemon":
            change_daemon(world)

    return upgrade


def test_old_run_starts_programs(world, upgrade):
    script = put(world.sibling / "script", '#!/bin/sh -e\necho "script got $*"\n', 0o755)
    dynamic = shutil.copy("/bin/bash", world.sibling / "dynamic")
    static = shutil.copy("/bin/busybox", world.sibling / "echo")
    old = Shell(world)
    upgrade()

    shim = (HELPERS / "libaskfirst-shim.so").stat().st_ino
    assert f" {shim} " in old("grep askfirst-shim /proc/self/maps")
    assert old("git add -A && git commit -qm first && git log --format=%s") == "first"
    assert old("python3 -c 'print(open(\"hello.txt\").read())'") == "hello"

    # These lie beyond the floor, so the old broker starts the first two with the new launcher.
    old.process.send(f"{script} a b\n")
    world.allow(world.request("exec", world.sibling))
    assert old("") == "script got a b"
    assert old(f"(exec -a renamed {dynamic} -c 'echo $0')") == "renamed"
    assert old(f"{static} static") == "static"
    old.finish()


def test_old_run_asks_and_is_refused(world, upgrade):
    photo = put(world.home / "Pictures/photo", "photo\n")
    song = put(world.home / "Music/song", "song\n")
    secret = put(world.project / ".env", "KEY=hush\n")
    lasting_deny = world.grant("read", song.parent, "--deny")
    old = Shell(world)
    old.process.send(f"cat {world.key}\n")
    world.deny(world.request("read", world.key))
    old.process.send(f"cat {world.taxes}\n")
    waiting = world.request("read", world.documents)
    upgrade()

    # A new daemon is asked again, and gives the request another ID.
    world.allow(waiting if daemon_is_old(world) else world.request("read", world.documents))
    assert old("") == TAXES.strip()

    old.process.send(f"cat {photo} {secret} 2>&1\n")
    world.deny(world.request("read", photo.parent))
    world.deny(world.request("read", secret))
    assert old("").count("Permission denied") == 2
    for path in world.key, song, photo, secret:
        assert "Permission denied" in old(f"cat {path} 2>&1")
        assert "Permission denied" in old(f"env -u LD_PRELOAD cat {path} 2>&1")

    world.askfirst("revoke", lasting_deny)
    allow = world.grant("read", song.parent)
    assert old(f"cat {song}") == "song"
    world.askfirst("revoke", allow)
    old.process.send(f"cat {song} 2>&1\n")
    world.deny(world.request("read", song.parent))
    assert "Permission denied" in old("")
    assert KEY not in old.finish().out


def test_new_files_are_protected_from_an_old_run(world, upgrade):
    for folder in "/usr/bin", "/usr/libexec", "/usr/share", world.home / ".local":
        world.grant("write", folder)
    old = Shell(world)
    upgrade()

    files = [Path("/usr/bin/askfirst"), *HELPERS.rglob("*"), *Path("/usr/share/askfirst").rglob("*"),
             *world.state.rglob("*")]
    files = [path for path in files if path.is_file()]
    assert HELPERS / "askfirst-command" in files and world.state / "askfirst.db" in files
    for path in files:
        assert os.access(path, os.W_OK)
        attempts = f": >> {path} || chmod u+x {path} || ln {path} linked || mv {path} moved || rm -f {path}"
        assert old(f"({attempts}) 2> /dev/null || echo refused") == "refused", path
        assert path.exists()

    assert old(f"(: > {HELPERS}/added) 2> /dev/null || echo refused") == "refused"
    assert old("askfirst grant tester read ~/Documents || echo refused") == "refused"
    assert old(f"echo allowed > {world.bin}/../note; cat {world.bin}/../note") == "allowed"
    old.finish()


@pytest.mark.parametrize("end", ["exit", "stop", "kill"])
def test_old_run_ends_and_is_undone(world, upgrade, end):
    put(world.project / "doomed", "doomed\n")
    put(world.project / "folder/moved", "moved\n")
    before = picture(world.project)
    old = Shell(world)
    old("echo early >> hello.txt; rm doomed")
    upgrade()

    old("mv folder/moved here; mkdir new; echo made > new/file")
    assert changed(world, old.id) >= {("changed", "hello.txt"), ("deleted", "doomed"), ("created", "new/file")}
    assert old.id in world.askfirst("undo", old.id, status=1).err

    # That release records only the first change to a path. One that comes much later is the run's all the same.
    time.sleep(1.5)
    old("echo late >> hello.txt")
    if end == "stop":
        world.askfirst("stop", old.id)
    if end == "kill":
        old.process.signal(signal.SIGKILL)
    old.process.finish(0 if end == "exit" else None)
    wait_for(lambda: not live_runs(world), "the run to end")
    saved = world.state / "undo" / old.id
    wait_for(lambda: (saved / "after").exists() or (saved / "journal").exists(), "the undo data to be finished")

    world.askfirst("undo", old.id)
    assert picture(world.project) == before


def test_new_run_works_beside_an_old_one(world, upgrade):
    old = Shell(world)
    upgrade()
    before = picture(world.sibling)
    new = Shell(world, cwd=world.sibling)
    assert live_runs(world) == {old.id, new.id}

    new.process.send(f"cat {world.taxes} {world.key} 2>&1\n")
    world.allow(world.request("read", world.documents), "always")
    world.deny(world.request("read", world.key))
    assert new("") == f"{TAXES}cat: {world.key}: Permission denied"
    assert old(f"cat {world.taxes}") == TAXES.strip()

    new("echo one > hello.txt")
    mark = checkpoint(world, new.id)
    new("echo two > hello.txt")
    world.askfirst("rewind", mark, cwd=world.sibling)
    assert new("cat hello.txt") == "one"
    new.finish()
    world.askfirst("undo", new.id)
    assert picture(world.sibling) == before
    old.finish()


def test_new_kinds_of_request_need_the_new_daemon(world):
    world.env["API_TOKEN"] = "made-up-Zq81xTk40PwLm7Rd"
    put(world.project / ".env", "PASSWORD=made-up-Hx72kQ\n")
    world.listing("grants")
    install("new")
    put(world.config / "tester.ini", "[ask]\nsecret = API_TOKEN@api.example.com\n")
    new = Shell(world)

    assert new("askfirst request secret API_TOKEN@api.example.com > /dev/null; echo $?") == "1"
    assert "older release" in world.askfirst("doctor", status=None).out
    new.process.send("cat .env\n")
    world.askfirst("allow", "--masked", world.request()["id"], status=1)

    change_daemon(world)
    world.askfirst("allow", "--masked", world.request()["id"])
    masked = new("")
    assert masked.startswith("PASSWORD=") and "Hx72kQ" not in masked
    new.process.send("askfirst request secret API_TOKEN@api.example.com > /dev/null; echo $?\n")
    world.allow(world.request("secret"))
    assert new("") == "0"
    new.finish()


def test_stored_data_is_whole(world, upgrade):
    world.grant("read", world.documents)
    world.grant("net", "example.org", "--project", world.project)
    world.grant("net", "other.example", "--deny")
    world.grant("listen", "8080", "--for", "2h")
    put(world.project / ".askfirst", "[allow]\nnet = pypi.org\n")
    world.askfirst("trust")
    before = picture(world.project)
    ended = world.sh(f"cat {world.taxes} > copy; rm hello.txt; echo $ASKFIRST_RUN; ! cat {world.key}",
                     flags=["--no-ask"]).strip()
    old = Shell(world, cwd=world.sibling)
    wait_for(lambda: world.listing("log", "--run", old.id), "the run's start to be logged")
    grants = world.listing("grants")
    log = world.listing("log")
    [chain] = world.listing("log", "--verify")
    assert {entry["event"] for entry in log} >= {"grant", "start", "use", "denial", "end"}
    upgrade()

    def assert_kept(earlier, later):
        assert len(later) >= len(earlier)
        for old_fields, new_fields in zip(earlier, later):
            assert old_fields.items() <= new_fields.items()

    assert_kept(grants, world.listing("grants"))
    assert world.why("net", "pypi.org")["verdict"] == "allow"
    assert world.why("net", "other.example")["verdict"] == "deny"
    assert world.sh(f"cat {world.taxes}") == TAXES
    old.finish()
    world.askfirst("undo", ended)
    assert picture(world.project) == before

    world.stop_daemon()
    assert_kept(log, world.listing("log"))
    assert world.listing("log", "--verify", "--head", chain["head"])[0]["entries"] > chain["entries"]
    assert len(world.listing("grants")) == len(grants)
    assert not daemon_is_old(world)
