"""askfirst log --encrypt, with a key file and with a real keyring."""
import json
import re
import signal
import stat

import pytest

from harness import AGENT, put, wait_for
from harness.desktop import Desktop
from test_audit import sql


@pytest.fixture
def key(world):
    path = world.home / "log.key"
    world.askfirst("log", "--encrypt", "--key", path)
    return path


def deny(world, name, **options):
    """Has a run be denied a folder, and returns its path."""
    path = put(world.home / name / "file").parent
    world.run("ls", path, flags=["--no-ask"], status=2, **options)
    wait_for(lambda: not world.listing("ps"), "the run to end")
    return str(path)


def denied(world, *flags, status=0):
    result = world.askfirst("log", "--event", "denial", "--json", *flags, status=status)
    return [json.loads(line)["target"] for line in result.out.splitlines()]


def stored_bytes(world):
    return b"".join(path.read_bytes() for path in world.state.glob("askfirst.db*"))


def test_only_the_key_shows_what_an_entry_names(world):
    before = deny(world, "earlier")
    key = world.home / "log.key"
    assert str(key) in world.askfirst("log", "--encrypt", "--key", key).out
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    after = deny(world, "later", cwd=world.sibling)

    assert before.encode() in stored_bytes(world)
    for hidden in (after, str(world.sibling), key.read_text().strip().split(":")[1]):
        assert hidden.encode() not in stored_bytes(world)

    log = world.listing("log", "--key", key)
    assert [entry["event"] for entry in log] == ["start", "denial", "end", "encrypt", "start", "denial", "end"]
    assert (log[4]["command"], log[4]["project"]) == (f"ls {after}", str(world.sibling))
    assert (log[5]["target"], log[5]["program"], log[5]["sealed"]) == (after, log[1]["program"], None)


def test_a_note_is_sealed_too(world, key):
    run = world.start("cat", world.taxes)
    world.askfirst("deny", world.request()["id"], "--note", "not my taxes")
    run.finish(1)

    [answer] = world.listing("log", "--event", "answer", "--key", key)
    assert answer["note"] == "not my taxes"
    assert sql(world, "SELECT note, target, path FROM log WHERE event = 'answer'") == [(None, None, None)]


def test_writing_and_verifying_need_no_key(world, key):
    kept = key.read_text()
    key.unlink()
    world.stop_daemon(signal.SIGKILL)
    path = deny(world, "folder")
    assert "intact: 4 entries" in world.askfirst("log", "--verify").out
    assert path.encode() not in stored_bytes(world)

    put(key, kept)
    assert denied(world, "--key", key) == [path]


def test_a_missing_or_wrong_key_says_so_and_loses_nothing(world, key):
    first = deny(world, "first")
    other = world.home / "other.key"
    assert "Earlier entries still need the key" in world.askfirst("log", "--encrypt", "--key", other).out
    second = deny(world, "second")

    missing = world.askfirst("log", status=1)
    assert re.search(r"6 encrypted entries .*entry 2 needs the key \w{16}, but no keyring.*--key FILE", missing.err)
    assert len(re.findall(rf"{AGENT} .*\(encrypted\)", missing.out)) == 6

    assert "wrong key" in world.askfirst("log", "--key", other, status=1).err
    assert denied(world, "--key", other, status=1) == [None, second]
    assert "is not a key" in world.askfirst("log", "--key", world.taxes, status=1).err
    assert "No such file" in world.askfirst("log", "--key", world.home / "absent", status=1).err
    assert denied(world, "--key", key, "--key", other) == [first, second]


def test_a_key_file_is_read_as_an_editor_saves_it(world, key):
    path = deny(world, "folder")
    key.write_bytes(b"\xef\xbb\xbf\r\n  " + key.read_bytes().strip() + b" \r\n\r\n")
    assert denied(world, "--key", key) == [path]


def test_no_file_is_overwritten(world, key):
    kept = key.read_text()
    assert "already encrypted" in world.askfirst("log", "--encrypt", "--key", key).out
    assert key.read_text() == kept

    taxes = world.taxes.read_text()
    assert "is not a key" in world.askfirst("log", "--encrypt", "--key", world.taxes, status=1).err
    assert world.taxes.read_text() == taxes
    assert len(world.listing("log", "--event", "encrypt")) == 1


def test_nothing_is_encrypted_unless_the_key_was_kept(world):
    assert "--key FILE" in world.askfirst("log", "--encrypt", status=1).err
    assert "cannot create" in world.askfirst("log", "--encrypt", "--key", world.home / "no/folder", status=1).err
    path = deny(world, "folder")
    assert denied(world) == [path]


def test_filters_find_sealed_and_plain_entries(world):
    plain = deny(world, "plain")
    key = world.home / "log.key"
    world.askfirst("log", "--encrypt", "--key", key)
    sealed = deny(world, "sealed")
    elsewhere = deny(world, "elsewhere", cwd=world.sibling)

    assert denied(world, "--key", key, "--project", ".") == [plain, sealed]
    assert denied(world, "--key", key, "--project", ".", "--last", "1") == [sealed]
    assert denied(world, "--key", key, "--project", world.sibling, "--agent", AGENT, "--kind", "read") == [elsewhere]


def test_a_changed_entry_is_noticed(world, key):
    deny(world, "folder")
    sql(world, "UPDATE log SET sealed = substr(sealed, 1, 30) || 'AAAAAAAA' || substr(sealed, 39) WHERE id = 3")

    assert "entry 3 of the log was changed" in world.askfirst("log", "--verify", status=1).err
    assert "entry 3 is damaged" in world.askfirst("log", "--key", key, status=1).err


def test_a_damaged_public_key_never_leads_to_plain_entries(world, key):
    sql(world, "UPDATE log_key SET public = 'damaged'")
    path = deny(world, "folder")
    assert path.encode() not in stored_bytes(world)
    assert "askfirst log --encrypt" in world.askfirst("log", "--verify", status=1).err

    world.askfirst("log", "--encrypt", "--key", key)
    path = deny(world, "folder")
    assert denied(world, "--key", key) == [path]


@pytest.mark.parametrize("edit", ["DELETE FROM log_key", f"UPDATE log_key SET public = '{'0' * 64}'",
                                  f"UPDATE log_key SET public = '{'1' * 64}'"])
def test_a_changed_public_key_is_noticed(world, key, edit):
    sql(world, edit)
    assert "public key was changed or removed" in world.askfirst("log", "--verify", status=1).err

    world.askfirst("log", "--encrypt", "--key", key)
    assert "intact" in world.askfirst("log", "--verify").out


@pytest.mark.kernel
@pytest.mark.parametrize("place", ["code/proj/log.key", "Documents/log.key"])
def test_no_run_reaches_the_key_file(world, place):
    key = world.home / place
    world.askfirst("log", "--encrypt", "--key", key)
    copy = put(key.with_name("copy"), key.read_text())
    world.grant("write", key.parent)

    assert world.run("cat", copy).out == key.read_text()
    assert "Permission denied" in world.run("cat", key, status=1).err
    world.run("rm", "-f", copy, key, status=1)
    assert (copy.exists(), key.exists()) == (False, True)


def test_a_moved_keyring_asks_under_a_grant_for_its_folder(world):
    data = world.home / "da*ta"
    world.env["XDG_DATA_HOME"] = str(data)
    world.grant("read", put(data / "other").parent)
    assert world.why("read", data / "other")["verdict"] == "allow"
    assert world.why("read", put(data / "keyrings/login.keyring"))["verdict"] == "ask"


def test_a_claim_in_tmp_does_not_name_the_project(world, key):
    path = world.scratch_name("/tmp")
    world.sh(f"echo kept > {path}")
    assert world.sh(f"cat {path}") == "kept\n"
    assert str(world.project).encode() not in stored_bytes(world)


def test_encryption_can_be_stopped(world, key):
    sealed = deny(world, "sealed")
    world.askfirst("log", "--no-encrypt")
    plain = deny(world, "plain")

    assert denied(world, status=1) == [None, plain]
    assert denied(world, "--key", key) == [sealed, plain]
    assert len(world.listing("log", "--event", "no-encrypt")) == 1


def test_following_opens_new_entries(world, key):
    follower = world.spawn(world.program, "log", "--follow", "--key", key)
    follower.expect(re.escape(deny(world, "folder")))


def test_the_keyring_keeps_every_key(world):
    desktop = Desktop(world, dunst=False)
    keyring = desktop.start_keyring()
    assert "your keyring" in world.askfirst("log", "--encrypt").out
    assert "already encrypted" in world.askfirst("log", "--encrypt").out
    first = deny(world, "first")
    world.askfirst("log", "--no-encrypt")
    world.askfirst("log", "--encrypt")
    second = deny(world, "second")

    keyring.signal(signal.SIGKILL)
    desktop.wait_until_unserved("org.freedesktop.secrets")
    assert denied(world, status=1) == [None, None]

    desktop.start_keyring()
    assert denied(world) == [first, second]
    assert first.encode() not in stored_bytes(world)


@pytest.mark.parametrize("flags", [["--encrypt", "--no-encrypt"], ["--encrypt", "--agent", "a"],
                                   ["--encrypt", "--key", "a", "--key", "b"], ["--no-encrypt", "--key", "a"]])
def test_wrong_usage(world, flags):
    assert "encrypt" in world.askfirst("log", *flags, status=2).err
    assert not world.listing("log")
