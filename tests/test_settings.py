"""askfirst settings, on a real X server."""
import shutil
import signal

import pytest

from harness import AGENT, TAXES, put, wait_for
from harness.desktop import Desktop
from harness.windows import Windows


@pytest.fixture
def windows(world):
    with Windows(world, Desktop(world, dunst=False)) as made:
        yield made


@pytest.fixture
def settings(world, windows):
    """Runs get no display, so a request has no other prompt."""
    process = world.spawn(world.program, "settings")
    window = windows.find("Agent Permissions")
    del world.env["DISPLAY"], world.env["DBUS_SESSION_BUS_ADDRESS"]
    yield window
    assert process.status is None


def test_request_is_listed_live_and_answered_in_a_dialog(world, windows, settings):
    settings.wait_for_text("No Waiting Requests")
    run = world.start("sh", "-ec", "cat ~/Documents/taxes.txt; cat ../lib/hello.txt")
    world.request("read", world.documents)
    settings.click("Review…", row="~/Documents")
    windows.find("~/Documents").click("Allow")
    run.expect(TAXES)

    request = world.request("read", world.sibling)
    settings.click("Review…", row="~/code/lib")
    windows.find("~/code/lib")
    world.deny(request)
    windows.wait_until_shown(1)
    run.finish(1)
    settings.wait_for_text("No Waiting Requests")

    settings.click("Activity")
    settings.wait_for_text(f"(?s){AGENT} was not allowed to read the folder ~/code/lib\n.*"
                           f"{AGENT} was allowed to read the folder ~/Documents\n")


def test_encrypted_activity_is_shown_with_the_keyrings_keys(world, windows):
    windows.desktop.start_keyring()
    world.askfirst("log", "--encrypt")
    world.grant("read", world.documents)
    world.askfirst("log", "--encrypt", "--key", world.home / "key")
    world.grant("read", world.sibling, "--deny")

    world.spawn(world.program, "settings")
    window = windows.find("Agent Permissions")
    window.click("Activity")
    window.wait_for_text("(?s) …\n.*keyring is locked or lacks the key.* read the folder ~/Documents\n")


def test_permissions_are_listed_by_kind_and_revoked(world, settings):
    odd = put(world.home / "<b>a\n\u202e\udcff/file").parent
    world.grant("device", "camera", "--deny")
    world.grant("socket", "@abstract", "--for", "150m")
    world.grant("net", "example.org")
    world.grant("read", world.documents, "--project", world.project)
    world.grant("write", odd)
    world.grant("net", "other.example.org", agent="zed")
    assert world.sh("cat ~/Documents/taxes.txt") == TAXES
    settings.click(AGENT)
    settings.wait_for_text("Used just now")
    texts = [text for text in settings.texts() if text not in ("Revoke", "Remove")]
    assert texts[texts.index("Files"):][:14] == [
        "Files", r"Change the folder ~/<b>a\x0a\u202e\xff", "In all projects · Not used yet",
        "Read the folder ~/Documents", "In ~/code/proj · Used just now",
        "Network", "Connect to example.org", "In all projects · Not used yet",
        "Sockets", "Connect to the socket @abstract", "In all projects · Ends in 2 hours · Not used yet",
        "Devices", "May not use the camera", "In all projects · Not used yet"]

    def reads():
        return world.why("read", world.taxes, "--project", world.project)["verdict"] == "allow"

    settings.click("Revoke", row="~/Documents")
    wait_for(lambda: not reads(), "the revocation")
    assert len(world.listing("grants")) == 5
    settings.click("Undo")
    wait_for(reads, "the grant to be back")


def test_permissions_for_secrets_have_a_section(world, settings):
    for kind, target in [("mask", world.project), ("secret-read", "npm@example.org"), ("secret", "git@example.org"),
                         ("ssh", "example.org"), ("sign", "git")]:
        world.grant(kind, target)
    settings.click(AGENT)
    settings.wait_for_text("without its secrets")
    texts = settings.texts()
    assert "Network" not in texts
    assert texts[texts.index("Secrets"):].count("In all projects · Not used yet") == 5


def test_permission_is_added(world, windows, settings):
    settings.click("Add Permission")
    form = windows.find("Add Permission")
    form.type(f"{AGENT}\t~/code/proj\t\t~/missing", "Return")
    form.wait_for_text("There is no file or folder")
    for target, notice in (world.state, "protected"), ("~/.ssh/id_ed25519", "passwords or keys"):
        form.press("ctrl+a")
        form.type(target, "Return")
        form.wait_for_text(notice)
    assert world.listing("grants") == []

    form.press("ctrl+a")
    form.type("~/Documents")
    form.click("Add")
    settings.wait_for_text("Read the folder ~/Documents\nIn ~/code/proj")
    assert world.sh("cat ~/Documents/taxes.txt") == TAXES


def test_run_is_stopped_after_a_restart_of_the_daemon(world, windows, settings):
    settings.click("Running")
    settings.wait_for_text("No Agents Running")
    world.stop_daemon(signal.SIGKILL)
    run = world.start("sleep", 1000)
    settings.click("Stop…", row=f"{AGENT} in ~/code/proj")
    question = windows.find(f"Stop {AGENT}")
    assert run.status is None
    question.click("Stop Run")
    assert run.finish(None).status == -signal.SIGTERM
    settings.wait_for_text("No Agents Running")


def test_says_so_without_a_display(world):
    assert "cannot open a display" in world.askfirst("settings", status=1).err


def test_says_how_to_get_it_where_it_was_not_built(world):
    bare, helpers = world.root / "bare", "libexec/askfirst"
    shutil.copytree(world.prefix / helpers, bare / helpers, ignore=shutil.ignore_patterns("askfirst-gtk"))
    (bare / "bin").mkdir()
    assert "-Dgtk=enabled" in world.spawn(shutil.copy(world.program, bare / "bin"), "settings").finish(1).err


@pytest.mark.parametrize("program", ["bin/askfirst", "libexec/askfirst/askfirstd"])
def test_other_programs_do_not_load_gtk(world, program):
    libraries = world.host(f"ldd {world.prefix / program}")
    assert "libglib" in libraries and "libgtk" not in libraries
