"""What a release has stored, and what its brokers send, works with every later one. These samples never change."""
import contextlib
import hashlib
import os
import re
import socket
import sqlite3
import struct
import time
from pathlib import Path

import pytest
from gi.repository import GLib

from harness import AGENT, put
from harness.trees import changed, picture, way_back

HEAD = "10:4e8eb9dda5221f44f230a3502652b319658a76de299d53f51be9f158841a2504"
RUN = "b35d15dd"
BEFORE = ("100644 4 1798220610226985525 8683951505380776546 1 {0}/kept\0\0"
          "100644 4 1798220610226985525 10572503758699457080 2 {0}/gone\0\0"
          "120777 4 1798220610226985525 8873667904894502737 0 {0}/link\0kept\0"
          "0 0 0 0 0 {0}/made\0\0")
AFTER = ("100644 8 1798220610396907319 8683951505380776546 0 {0}/kept\0\0"
         "0 0 0 0 0 {0}/gone\0\0"
         "0 0 0 0 0 {0}/link\0\0"
         "100644 4 1798220610400104473 1425565386980470108 0 {0}/made\0\0")


def test_grants_and_log(world):
    put(world.config / "log.conf", "[keep]\ndays = 36500\n")
    world.state.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(world.state / "askfirst.db")) as database:
        database.executescript((Path(__file__).with_name("stored") / "0.1.0.sql").read_text())

    assert [[grant[key] for key in ("id", "agent", "verdict", "kind", "target", "project")]
            for grant in world.listing("grants")] == [
        ["1", "claude", "allow", "net", "example.org", None],
        ["2", "claude", "allow", "read", "/tmp/tess/data", "/tmp/tess/app"],
        ["3", "codex", "deny", "net", "evil.example", None],
        ["4", "claude", "allow", "listen", "8080", None]]
    assert [entry["event"] for entry in world.listing("log", "--run", RUN)] == ["start", "use", "denial", "end"]

    assert world.grant("read", world.documents) == "6"
    assert world.listing("log", "--verify", "--head", HEAD)[0]["entries"] == 11


def test_undo_data(world):
    shelf, project = world.state / "undo" / RUN, world.project
    files = {"run": f"(1, 'claude', b'{project}', 1798220610386455, '')\n", "1": "one\n", "2": "two\n",
             "before": BEFORE.format(project), "after": AFTER.format(project)}
    for name, text in files.items():
        put(shelf / name, text, 0o600)
    for name, text, modified in ("kept", "changed\n", 1798220610396907319), ("made", "new\n", 1798220610400104473):
        os.utime(put(project / name, text, 0o644), ns=(modified, modified))

    assert {change["name"]: change["change"] for change in world.listing("changes", RUN)} == {
        "kept": "changed", "gone": "deleted", "link": "deleted", "made": "created"}
    world.askfirst("undo", RUN)
    assert [(project / name).read_text() for name in ("kept", "gone", "link")] == ["one\n", "two\n", "one\n"]
    assert (project / "link").is_symlink() and not (project / "made").exists()


@pytest.fixture
def sample(world):
    """What 0.1.0 stored of a run with every kind of change, and of an undo of one path. Gives the tree before."""
    unpacked = world.root / "sample"
    unpacked.mkdir()
    world.host(f"tar -C {unpacked} -xpf {Path(__file__).with_name('stored') / 'undo-1.tar.gz'}")
    world.project = (unpacked / "after/app").rename(world.home / "app")
    world.state.mkdir(parents=True)
    store = (unpacked / "undo").rename(world.state / "undo")

    # The sample's project lay elsewhere, and its runs have to be recent to be kept.
    for path in (path for name in ("run", "before", "after") for path in store.glob(f"*/{name}")):
        data = path.read_bytes().replace(b"/tmp/tess/app", bytes(world.project))
        path.write_bytes(re.sub(rb", \d{16}, ", b", %d, " % (time.time() * 1e6), data))
    return picture(unpacked / "before/app", leave_out=["objects"])


def test_undo_data_of_a_whole_run(world, sample):
    after = picture(world.project, leave_out=["objects"])
    assert changed(world) >= {("changed", "edited"), ("deleted", "deleted"), ("renamed", "moved"), ("renamed", "lib/b"),
                              ("deleted", "gone/c"), ("created", "new/folder/file"), ("changed", "kind/")}
    assert " two\n" in world.askfirst("changes").out

    undone = world.askfirst("undo", "e9af0ce3")
    assert picture(world.project, leave_out=["objects"]) == sample
    assert world.host("git fsck --strict --no-dangling; git status --short; git log --format=%s") == "one\n"
    world.askfirst("undo", way_back(undone))
    assert picture(world.project, leave_out=["objects"]) == after

    world.askfirst("undo", "74f32aaf")
    assert os.access(world.project / "mode", os.X_OK)


@pytest.mark.parametrize("name, size", [("before", 0), ("before", 500), ("after", 0), ("1", 0), ("2", None)])
def test_damaged_undo_data_changes_nothing(world, sample, name, size):
    path = world.state / "undo/e9af0ce3" / name
    path.unlink() if size is None else os.truncate(path, size)
    before = picture(world.project)
    assert "damaged" in world.askfirst("undo", status=1).err
    assert picture(world.project) == before


def test_trust(world):
    put(world.project / ".askfirst", "[allow]\nnet = pypi.org\n")
    assert world.why("net", "pypi.org")["verdict"] == "ask"
    put(world.state / "trusted" / hashlib.sha256(bytes(world.project)).hexdigest(),
        f"askfirst trust 1\n8c4eabc2538b0659aa9e88edba96a627530811d8cfa27aee47123d15fe225874\n{world.project}\n")
    assert world.why("net", "pypi.org")["verdict"] == "allow"


TRUSTED = (b"# What the build needs\r\n[allow]\r\nnet = pypi.org\r\nread = ~/Documents\r\n\r\n"
           b"[deny]\r\nnet = evil.example\r\n")
TRUST_RECORD = "askfirst trust 1\n22b2b26f83e4e40b510a60bbaa7465f82d9c26aa44d84ac7d2c9b514814415c8\n/tmp/tess/app\n"


@pytest.mark.parametrize("accepted, first_used", [("proj", "proj"), ("proj", "linked"), ("linked", "linked")])
def test_trust_in_a_text_becomes_trust_in_its_rules(world, accepted, first_used):
    world.host("git commit -qm first --allow-empty; git worktree add -q ../linked")
    code = world.project.parent

    def is_trusted(name, text):
        (code / name / ".askfirst").write_bytes(text)
        return world.why("net", "pypi.org", cwd=code / name)["verdict"] == "allow"

    put(world.state / "trusted" / hashlib.sha256(bytes(code / accepted)).hexdigest(),
        TRUST_RECORD.replace("/tmp/tess/app", str(code / accepted)))
    assert not is_trusted(accepted, TRUSTED + b"net = other.example\n")
    (code / accepted / ".askfirst").write_bytes(TRUSTED)
    assert is_trusted(first_used, TRUSTED)
    assert is_trusted("proj", TRUSTED + b"# later\n") and is_trusted("linked", TRUSTED.replace(b"\r", b""))

    assert not is_trusted(accepted, b"[allow]\nnet = pypi.org\n")
    world.askfirst("trust", code / accepted)
    assert not is_trusted(accepted, TRUSTED)


def test_trust_in_a_later_format_accepts_nothing(world):
    put(world.project / ".askfirst", "[allow]\nnet = pypi.org\n")
    world.askfirst("trust")
    assert world.why("net", "pypi.org")["verdict"] == "allow"
    record = world.state / "trusted" / hashlib.sha256(bytes(world.project)).hexdigest()
    record.write_text(record.read_text().replace("trust 2", "trust 3"))
    assert world.why("net", "pypi.org")["verdict"] == "ask"


def test_calls_of_a_broker(world):
    """A run outlives an upgrade, and then meets the new daemon."""
    grant = world.grant("net", "example.org", "--deny")
    with socket.socket(socket.AF_UNIX) as daemon, daemon.makefile("rb") as replies:
        def call(name, text):
            frame = GLib.Variant.parse(None, f"(uint32 1, '{name}', <{text}>)").get_data_as_bytes().get_data()
            daemon.sendall(struct.pack("I", len(frame)) + frame)
            data = GLib.Bytes(replies.read(*struct.unpack("I", replies.read(4))))
            reply = GLib.Variant.new_from_bytes(GLib.VariantType("(usv)"), data, False)
            assert reply[1] == "", reply
            return reply.get_child_value(2).get_variant()

        daemon.connect(str(world.state / "brokers"))
        run = f"({{'id': <'{RUN}'>, 'agent': <'{AGENT}'>, 'argv': <[b'sh']>}},)"
        assert call("Register", run).get_type_string() == "(aay)"
        call("SetFloor", "([b'/usr'],)")
        grants = call("FetchGrants", "()")
        assert grants.print_(True) == \
            f"(uint32 {grants[0]}, [('{grant}', 'net', b'example.org', int64 1, int64 1, int64 0, int64 0)])"
        need = "'kind': <'read'>, 'target': <b'/srv'>"
        assert call("Ask", f"(uint64 1, uint32 {grants[0]}, {{{need}, 'path': <b'/srv/a'>}})")[0] == "nobody"
        call("Withdraw", "(uint64 1,)")
        call("Record", f"([{{'event': <'denial'>, {need}}}],)")
        call("ClaimScratch", "('8.1:2:3.4',)")
        assert call("OwnsScratch", "('8.1:2:3.4',)")[0]
        assert [entry["event"] for entry in world.listing("log", "--run", RUN)] == ["start", "denial"]
