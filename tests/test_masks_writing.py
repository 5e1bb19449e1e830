"""A stand-in never takes a real value's place on the disk."""
import pytest

from harness import put
from harness.trees import new_names

REAL = "PORT=3000\nAPI_KEY=hush-1-a81f3c97d2e4\n# OLD_KEY=hush-2\nDB=postgres://app:hush%403@db/app\nPIN=1234\n"
EDITED = REAL.replace("3000", "4000")
MASK = ["--mask", "."]
EDIT = "sed s/=3000/=4000/ .env > copy"


@pytest.fixture
def dotenv(world):
    return put(world.project / ".env", REAL, 0o600)


def change(world, path, script, status=0, **options):
    """Runs a script that reads the view and then writes the file, which asks."""
    run = world.start("sh", "-ec", script, flags=MASK, **options)
    world.allow(world.request("write", path))
    return run.finish(status)


@pytest.mark.parametrize("script", [
    "sed -i s/=3000/=4000/ .env",
    f"{EDIT}; cp copy .env",
    f"{EDIT}; mv copy .env",
    f"{EDIT}; rm .env; cp copy .env",
    f"{EDIT}; rm .env; mv copy .env",
    f"{EDIT}; : > .env; cat copy >> .env",
    f"{EDIT}; dd if=copy of=.env conv=notrunc",
    f"{EDIT}; cp copy .env.tmp; mv .env.tmp .env",
    f"{EDIT}; python3 -c 'import os; os.truncate(\".env\", 0)'; cp copy .env",
])
def test_edit_of_the_view_keeps_the_real_values(world, dotenv, script):
    change(world, dotenv, script)
    assert dotenv.read_text() == EDITED
    assert "hush" not in world.host("cat copy 2>&- || true")


def test_copy_from_an_earlier_run_goes_back(world, dotenv):
    world.sh(EDIT, flags=MASK)
    change(world, dotenv, "cp copy .env")
    assert dotenv.read_text() == EDITED


@pytest.mark.kernel
def test_append_and_deliberate_changes_are_written(world, dotenv):
    script = "sed '/^DB/d; s/^PIN=.*/PIN=new-value/' .env > copy; cp copy .env; echo A=1 >> .env; tail -1 .env"
    assert change(world, dotenv, script).out == "A=1\n"
    assert dotenv.read_text() == "PORT=3000\nAPI_KEY=hush-1-a81f3c97d2e4\n# OLD_KEY=hush-2\nPIN=new-value\nA=1\n"
    assert dotenv.stat().st_mode & 0o777 == 0o600


def test_denied_write_leaves_the_file(world, dotenv):
    run = world.start("sed", "-i", "s/=3000/=4000/", ".env", flags=MASK)
    world.deny(world.request("write", dotenv))
    run.finish(4)
    assert dotenv.read_text() == REAL


@pytest.mark.parametrize("script", [
    "cat .env.production > .env",
    "echo API_KEY=$MY_TOKEN >> .env",
    "cat .env.production > copy; mv copy .env || true",
    "cat .env.production > copy; rm .env; cp copy .env",
    "cat .env.production > copy; rm .env; mv copy .env || true",
])
def test_stand_in_from_elsewhere_is_refused(world, dotenv, script):
    put(world.project / ".env.production", "API_KEY=hush-6-b7c1d09e\n")
    result = change(world, dotenv, script, env={"MY_TOKEN": "hush-7-55e1"})
    assert f"{dotenv} stays as it was" in result.err
    assert dotenv.read_text() == REAL


def test_stand_in_for_a_value_that_has_since_changed_is_refused(world, dotenv):
    world.sh("cat .env > copy", flags=MASK)
    rotated = REAL.replace("hush-1-a81f3c97d2e4", "0123456789abcdef0123456789")
    dotenv.write_text(rotated)

    assert f"{dotenv} stays as it was" in change(world, dotenv, "cp copy .env").err
    assert dotenv.read_text() == rotated


@pytest.mark.kernel
def test_link_to_a_copy_of_the_view_is_refused(world, dotenv):
    assert "cross-device" in change(world, dotenv, f"{EDIT}; rm .env; ln copy .env || cp copy .env").err
    assert dotenv.read_text() == EDITED


def test_run_cannot_get_values_back_that_the_user_has_removed(world, dotenv):
    script = "sed s/API_KEY/VITE_X/ .env > copy; echo ready; while [ -e .env ]; do sleep 0.02; done; cp copy .env"
    run = world.start("sh", "-ec", script, flags=MASK)
    run.expect("ready\n")
    dotenv.unlink()
    run.finish()
    assert "VITE_X=" in dotenv.read_text() and "hush" not in dotenv.read_text()


def test_users_edit_outlasts_a_file_that_the_run_holds_open(world, dotenv):
    world.grant("write", dotenv)
    run = world.start("sh", "-ec", "exec 3<> .env; echo ready; until [ -e go ]; do sleep 0.02; done; echo A=1 >&3")
    run.expect("ready\n")
    dotenv.write_text(EDITED)
    put(world.project / "go")
    assert "was changed while" in run.finish().err
    assert dotenv.read_text() == EDITED


def test_undo_takes_an_edit_back(world, dotenv):
    change(world, dotenv, f"{EDIT}; cp copy .env")
    world.askfirst("undo")
    assert dotenv.read_text() == REAL


def test_npm_config_set_keeps_the_token(world):
    npmrc = put(world.home / ".npmrc", "//npm.example.org/:_authToken=npm_hush1a81f3c97d2e4\n", 0o600)
    change(world, npmrc, "npm config set --no-update-notifier fund false")
    assert npmrc.read_text() == "//npm.example.org/:_authToken=npm_hush1a81f3c97d2e4\nfund=false\n"


def test_copy_with_the_real_values_is_as_secret_as_the_file(world):
    """A killed broker leaves that copy behind. Its name is random, so this looks at many."""
    npmrc = put(world.home / ".npmrc", "//npm.example.org/:_authToken=npm_hush1a81f3c97d2e4\n", 0o600)
    with new_names(world.home) as names:
        change(world, npmrc, "cat ~/.npmrc > view; for n in $(seq 20); do cp view copy; mv copy ~/.npmrc; done")
    copies = [name for name in names if name.startswith(".npmrc.")]

    world.grant("read", world.home)
    assert world.why("read", world.home / "notes.tmp1")["verdict"] == "allow"
    assert [world.why("read", world.home / name)["verdict"] for name in copies] == ["ask"] * 20


@pytest.mark.parametrize("made_secret_by", ["link", "mask"])
@pytest.mark.parametrize("name", ["settings.ini", "settings.backup.ini"])
def test_copy_of_a_secret_with_an_ordinary_name_is_a_secret(world, made_secret_by, name):
    settings = put(world.project / name, REAL)
    copy = put(world.project / f"{name}.tmp-0a1b2c3d", REAL)
    assert world.run("cat", copy, flags=["--no-ask"]).out == REAL

    if made_secret_by == "link":
        (world.project / ".env").symlink_to(settings)
    flags = ["--mask", settings] if made_secret_by == "mask" else []
    assert "hush" not in world.run("cat", copy, flags=["--no-ask", *flags], status=None).out
