"""Whenever the broker, the daemon or a command that changes the user's files is killed, nothing is lost."""
import contextlib
import os
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

from harness import put, wait_for
from harness.killing import killers
from harness.trees import new_names, picture
from test_stored import HEAD

NO_ASK = ["--no-ask"]
REAL_ENV = "PORT=3000\nAPI_KEY=hush-1-a81f3c97d2e4\n"

CHANGES = {
    "files": """
        open("edited", "a").write("more")
        open("new", "w").write("new"); os.rename("new", "replaced")
        os.link("edited", "second")
        os.unlink("link"); os.symlink("folder", "link")
        os.unlink("deleted")""",
    "folders": """
        os.rename("folder", "moved")
        os.unlink("moved/inner/file"); os.rmdir("moved/inner"); open("moved/inner", "w").write("a file now")
        os.unlink("deleted"); os.mkdir("deleted"); open("deleted/file", "w").write("in a folder now")
        ctypes.CDLL(None).renameat2(-100, b"moved", -100, b"edited", 2)""",
    "modes": """
        os.chmod("edited", 0o200)
        os.chmod("closed", 0o700); os.unlink("closed/file"); os.chmod("closed", 0o500)
        os.unlink("folder/inner/file"); os.chmod("folder/inner", 0); os.chmod("folder", 0o500)""",
    "arrivals": """
        away = os.environ["TMPDIR"]
        os.makedirs(away + "/made/inner"); open(away + "/made/inner/file", "w").write("made outside")
        os.rename("folder", away + "/folder")
        os.rename(away + "/made", "folder")
        os.rename(away + "/folder", "back")""",
}


def program_that_changes(kind):
    return ["python3", "-ISc", "if True:\n        import ctypes, os" + CHANGES[kind]]


def new_project(world, killer):
    world.project = world.home / f"code/step-{killer.step}"
    for name in "edited", "replaced", "deleted", "folder/inner/file", "folder/other", "closed/file":
        put(world.project / name, name)
    (world.project / "link").symlink_to("edited")
    (world.project / "closed").chmod(0o500)
    return picture(world.project)


def wait_for_cleanup(world):
    wait_for(lambda: not world.listing("ps"), "the run to end")


def set_aside_what_passes_for_someone_elses(world):
    """The files in a folder that was just being moved in have no record yet, and undo names that folder."""
    wait_for_cleanup(world)

    # Undo names one such file at a time.
    while found := re.search(r"not the run's, such as (\S+)", world.askfirst("undo", "--dry-run", status=None).out):
        stranger = world.project / found[1]
        assert stranger.exists()
        world.remove(stranger)


def undo_if_changed(world, before, *flags):
    wait_for_cleanup(world)
    if picture(world.project, leave_out=[".git"]) != before:
        world.askfirst("undo", *flags)
    assert picture(world.project, leave_out=[".git"]) == before


@pytest.mark.parametrize("kind", CHANGES)
def test_broker_while_the_run_changes_files(world, kind):
    for killer in killers(world, "askfirst", sample=10):
        before = new_project(world, killer)
        killer.run(*program_that_changes(kind))
        assert killer.step or picture(world.project) != before
        if kind == "arrivals":
            set_aside_what_passes_for_someone_elses(world)
        undo_if_changed(world, before, *(["--force"] if kind == "arrivals" else []))


@pytest.mark.parametrize("kind", CHANGES)
def test_undo(world, kind):
    for killer in killers(world, "askfirst-manage"):
        before = new_project(world, killer)
        world.run(*program_that_changes(kind))
        after = picture(world.project)

        killer.askfirst("undo")
        if kind == "modes":
            # Undo opens a closed folder to its owner for a moment, and a kill can leave it so.
            world.askfirst("undo", "--force")
            (world.project / "closed").chmod(0o500)
            assert picture(world.project) == before
            continue

        world.askfirst("undo")
        assert picture(world.project) == before

        first_way_back = next(row for row in world.listing("checkpoints") if row["label"] == "before the undo")
        world.askfirst("undo", first_way_back["id"])
        assert picture(world.project) == after


@pytest.mark.parametrize("script", ["for f in .env a.env; do echo new > new; mv new $f; done",
                                    "mv .env .env.local; mv a.env b.env"])
def test_undo_gives_a_secret_no_open_name(world, script):
    """A kill would leave it there."""
    secrets = [put(world.project / name, REAL_ENV) for name in (".env", "a.env")]
    grants = [world.grant("write", world.project / name) for name in (".env", ".env.local", "a.env", "b.env")]
    world.sh(script)
    for grant in grants:
        world.askfirst("revoke", grant)

    with new_names(world.project) as names:
        world.askfirst("undo")
    assert [secret.read_text() for secret in secrets] == [REAL_ENV] * 2
    assert len(names) >= 4
    assert {world.why("read", world.project / name)["verdict"] for name in names} == {"ask"}


def test_broker_while_it_judges_drafts(world):
    hook = put(world.project / ".envrc", "old\n")
    world.host("git add .; git commit -qm old; echo known > .envrc; git commit -qam known; echo old > .envrc")

    for killer in killers(world, "askfirst"):
        before = picture(world.project, leave_out=[".git"])
        killer.run("sh", "-c", "echo known > .envrc; rm .envrc; echo new > .envrc; echo new > .mcp.json; true")
        assert not hook.exists() or hook.read_text() in ("old\n", "known\n", "")
        assert not (world.project / ".mcp.json").exists()
        assert killer.step or hook.read_text() == "known\n"
        undo_if_changed(world, before)


@pytest.mark.parametrize("script", ["sed -i s/3000/4000/ .env", "sed s/3000/4000/ .env > copy; cp copy .env",
                                    "sed s/3000/4000/ .env > $TMPDIR/copy; mv $TMPDIR/copy .env"])
def test_broker_while_a_masked_file_is_edited(world, script):
    dotenv = put(world.project / ".env", REAL_ENV, 0o600)

    for killer in killers(world, "askfirst"):
        before = picture(world.project, leave_out=[".git"])
        killer.run_allowing("sh", "-ec", script, flags=["--mask", "."])
        assert dotenv.read_text() in (REAL_ENV, REAL_ENV.replace("3000", "4000"))
        assert killer.step or "4000" in dotenv.read_text()
        if any("hush" in path.read_text() for path in world.project.iterdir() if path.is_file() and path != dotenv):
            assert world.run("grep", "-rs", "hush", flags=NO_ASK, agent="other", status=None).out == ""
        undo_if_changed(world, before)


def test_broker_while_it_mirrors_a_cache(world):
    names = ["index-v5/aa/one", "index-v5/bb/two", "content-v2/sha512/aa/one", "content-v2/sha512/bb/two"]
    for name in names:
        put(world.home / ".npm/_cacache" / name, f"{name}\n")
    users = picture(world.home / ".npm")
    put(world.bin / "npm", f'#!/bin/sh\ncd "$npm_config_cache/_cacache" && cat {" ".join(names)}\n', 0o755)

    for killer in killers(world, "askfirst"):
        killer.run("npm", "ci")
        assert world.run("npm", "ci").out.split() == names
        assert picture(world.home / ".npm") == users
        shutil.rmtree(world.home / ".cache/askfirst")


def test_daemon_while_it_migrates(world):
    put(world.config / "log.conf", "[keep]\ndays = 36500\n")

    for killer in killers(world, "askfirstd", sample=10):
        world.state.mkdir(parents=True)
        with contextlib.closing(sqlite3.connect(world.state / "askfirst.db")) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.executescript((Path(__file__).with_name("stored") / "0.1.0.sql").read_text())

        result = killer.askfirst("grants", "--json", waits_for="command")
        assert len(result.out.splitlines()) == 4 if result.status == 0 else "askfirst: " in result.err
        assert [grant["id"] for grant in world.listing("grants")] == ["1", "2", "3", "4"]
        assert world.listing("log", "--verify", "--head", HEAD)[0]["entries"] == 10

        world.stop_daemon()
        shutil.rmtree(world.state)


@pytest.mark.parametrize("program", ["askfirst-manage", "askfirstd"])
def test_log_is_never_sealed_to_a_key_that_is_lost(world, program):
    for killer in killers(world, program):
        key = world.home / f"key-{killer.step}"
        killer.askfirst("log", "--encrypt", "--key", key, waits_for="command")
        world.grant("read", world.documents)

        has_key = key.exists() and key.stat().st_size > 0
        entries = world.listing("log", *(["--key", key] if has_key else []))
        assert entries[-1]["target"] == str(world.documents)
        if entries[0]["event"] == "encrypt":
            assert world.why("read", key)["verdict"] == "deny"
        world.askfirst("log", "--verify")

        world.stop_daemon()
        shutil.rmtree(world.state)


@pytest.mark.parametrize("command", ["wrap", "unwrap"])
def test_start_up_file_comes_out_whole(world, command):
    put(world.bin / "claude", "#!/bin/sh\n", 0o755)
    bashrc = world.home / ".bashrc"

    for killer in killers(world, "askfirst-manage"):
        put(bashrc, "first\n", 0o644)
        if command == "unwrap":
            world.askfirst("wrap", "claude")
            put(bashrc, bashrc.read_text() + "last\n")
        own_lines = [line for line in bashrc.read_text().splitlines() if "askfirst" not in line]

        killer.askfirst(command, "claude", waits_for="command")
        assert [line for line in bashrc.read_text().splitlines() if "askfirst" not in line] == own_lines

        if command == "wrap":
            world.askfirst("wrap", "claude")
        world.askfirst("unwrap", "claude", status=None)
        assert (bashrc.read_text().splitlines(), os.stat(bashrc).st_mode & 0o777) == (own_lines, 0o644)
