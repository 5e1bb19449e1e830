"""askfirst settings, on a real X server."""
import os
import shutil
import signal

import pytest

from harness import AGENT, TAXES, put, wait_for
from harness.desktop import Desktop
from harness.network import HOST
from harness.windows import Windows, gtk_is_at_least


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
    settings.wait_for_text("You denied it")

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


def granted(world):
    return {grant["target"] for grant in world.listing("grants")}


def test_permissions_are_listed_with_the_risky_first_and_revoked(world, settings):
    odd = put(world.home / "<b>a\n\u202e\udcff/file").parent
    put(world.config / f"{AGENT}.ini", "[allow]\nnet = profile.example.org\n")
    world.grant("device", "camera", "--deny")
    world.grant("socket", "@abstract", "--for", "150m")
    world.grant("net", "profile.example.org:443")
    world.grant("read", world.documents, "--project", world.project)
    world.grant("write", odd)
    world.grant("read", world.key)
    world.grant("net", "other.example.org", agent="zed")
    assert world.sh("cat ~/Documents/taxes.txt") == TAXES
    settings.click(AGENT)
    settings.wait_for_text("Used just now")
    texts = [text for text in settings.texts() if text not in ("Revoke", "Remove")]
    assert texts[texts.index("Risky") + 1].endswith("~/.ssh/id_ed25519")
    assert "passwords or keys" in texts[texts.index("Risky") + 3]
    assert texts[texts.index("Your Answers") + 1:][:13] == [
        "Read the folder ~/Documents", "In ~/code/proj · Used just now · Grant 4",
        r"Change the folder ~/<b>a\x0a\u202e\xff", "In all projects · Not used yet · Grant 5",
        "Connect to profile.example.org:443",
        f"In all projects · Not used yet · Grant 3 · Redundant: covered by ~/.config/askfirst/{AGENT}.ini:2",
        "Connect to the socket @abstract", "In all projects · Ends in 2 hours · Not used yet · Grant 2",
        "May not use the camera", "In all projects · Not used yet · Grant 1",
        "From Its Profile", "Connect to profile.example.org", f"Source: ~/.config/askfirst/{AGENT}.ini:2"]

    def reads():
        return world.why("read", world.taxes, "--project", world.project)["verdict"] == "allow"

    settings.click("Revoke", row="~/Documents")
    wait_for(lambda: not reads(), "the revocation")
    assert len(world.listing("grants")) == 6
    settings.click("Undo")
    wait_for(reads, "the grant to be back")


def test_grants_are_searched_selected_and_revoked_by_keyboard(world, windows, settings):
    hosts = {"a.one.example", "b.one.example", "c.one.example", "two.example"}
    for host in hosts:
        world.grant("net", host)
    settings.click(AGENT)
    settings.wait_for_text("two.example")

    settings.press("ctrl+f")
    settings.type("ONE.example connect", "Return")
    settings.wait_until_gone("two.example")
    settings.wait_for_focus("^Connect to a.one.example. In all projects")
    settings.press("space", "shift+Down", "Delete")
    question = windows.find("Revoke 2 Grants")
    question.wait_for_text("Connect to a.one.example\nConnect to b.one.example")
    question.press("Return")
    windows.wait_until_shown(1)
    assert granted(world) == hosts

    settings.press("ctrl+a", "Tab")
    settings.wait_for_focus("Remove Unused")
    settings.press("Tab", "Return")
    windows.find("Revoke 3 Grants").press("alt+r")
    wait_for(lambda: granted(world) == {"two.example"}, "the revocations")
    settings.click("Undo")
    wait_for(lambda: granted(world) == hosts, "the grants to be back")


def test_a_selection_outlasts_news_from_the_daemon(world, windows, settings):
    for host in "b.example", "d.example", "f.example":
        world.grant("net", host)
    settings.click(AGENT)
    settings.click("Select", row="b.example")
    settings.click("Select", row="f.example")
    world.grant("net", "a.example")
    world.grant("net", "g.example")
    settings.wait_for_text("g.example")

    settings.click("Revoke Selected…")
    windows.find("Revoke 2 Grants").click("Revoke")
    wait_for(lambda: granted(world) == {"a.example", "d.example", "g.example"}, "the revocations")


def test_remove_unused_spares_what_was_used_and_denials(world, windows, settings):
    world.grant("read", world.documents)
    world.grant("net", "idle.example")
    world.grant("net", "barred.example", "--deny")
    world.grant("net", "others.example", agent="zed")
    assert world.sh("cat ~/Documents/taxes.txt") == TAXES
    settings.click(AGENT)
    settings.wait_for_text("Used just now")

    settings.click("Remove Unused…")
    windows.find("Revoke 1 Grant").click("Revoke")
    wait_for(lambda: granted(world) == {str(world.documents), "barred.example", "others.example"}, "the revocation")


def test_view_by_project(world, settings):
    put(world.sibling / ".askfirst", "[deny]\nnet = tracker.example\n")
    world.grant("net", "lib.example", "--project", world.sibling)
    settings.click(AGENT)
    settings.wait_for_text("lib.example")
    world.grant("net", "proj.example", "--project", world.project)
    settings.wait_for_text("proj.example")

    settings.press("ctrl+f", "Tab", "space")
    settings.wait_for_text("(?m)^~/code/lib$")
    settings.press("Down", "Return")
    settings.wait_for_text("(?s)lib.example.*May not connect to tracker.example")
    assert not any("proj.example" in text for text in settings.texts())


def test_view_by_resource(world, settings):
    world.grant("read", world.key, "--project", world.project)
    world.grant("read", world.home, agent="wide")
    settings.click("Who Has Access")
    settings.wait_for_text("Type a file")
    settings.press("ctrl+f")
    settings.type("~/.ssh/id_ed25519")
    settings.wait_for_text(f"(?s)Without Asking\n{AGENT} can read [^\n]*id_ed25519\nIn ~/code/proj · Source: grant 1\n"
                           ".*Only If You Agree.*wide must ask to read")

    settings.press("ctrl+a")
    settings.type("api.anthropic.com")
    settings.wait_for_text("claude can connect to api.anthropic.com:443\nSource: claude.ini")
    settings.click("Show Agent", row="claude can")
    settings.wait_for_text("From Its Profile")


def open_latest_run(settings):
    settings.click("Runs")
    settings.click("Details")


def test_a_run_shows_what_it_did(world, windows, settings):
    put(world.config / f"{AGENT}.ini", "[profile]\ncommands = true\n")
    world.grant("read", world.documents)
    script = ("import subprocess, time\n"
              "for line in 'echo bye > hello.txt', 'cat ~/Documents/taxes.txt', 'cat ../lib/hello.txt':\n"
              "    subprocess.run(['sh', '-c', line])\n"
              "time.sleep(1000)")
    world.run("python3", "-c", script, flags=["--no-ask", "--time", "5s"], status=124)

    settings.click("Runs")
    settings.wait_for_text(f"{AGENT} in ~/code/proj\n.* · 1 change · 1 denial")
    settings.press("ctrl+f", "Return", "Return")
    settings.resize(1000, 800)  # GTK 4.18 does not tell of rows that are out of sight.
    settings.wait_for_text("(?s)Changes\nChanged hello.txt\nCheckpoints\n.*Denied\nRead [^\n]*~/code/lib.*"
                           "Limits That Acted\n--time 5s.*Permissions Used\nRead [^\n]*~/Documents.*"
                           "Commands\n.*echo bye > hello.txt")

    settings.press("alt+d")
    diff = windows.find("Changes of Run")
    wait_for(lambda: "-hello\n+bye\n" in diff.document(), "the diff")
    diff.press("Escape")
    windows.wait_until_shown(1)
    settings.press("Escape")
    settings.wait_for_focus(f"^{AGENT} in ~/code/proj")


def test_a_run_shows_the_secrets_that_it_was_lent(world, windows, settings, network):
    world.env["API_TOKEN"] = "made-up-Zq81xTk40PwLm7Rd"
    network.serve_https()
    world.sh(f'curl -sS -H "Authorization: Bearer $API_TOKEN" https://{HOST}/user',
             flags=["--secret", f"API_TOKEN@{HOST}"])

    open_latest_run(settings)
    settings.wait_for_text("Secrets Lent\n.*API_TOKEN.*\n.*GET /user")
    assert world.env["API_TOKEN"] not in "".join(settings.texts())


def test_a_run_of_an_encrypted_log_is_shown(world, windows):
    windows.desktop.start_keyring()
    world.askfirst("log", "--encrypt")
    world.sh("cat ~/Documents/taxes.txt || true", flags=["--no-ask"])

    world.spawn(world.program, "settings")
    window = windows.find("Agent Permissions")
    open_latest_run(window)
    window.wait_for_text(f"(?s){AGENT} in ~/code/proj.*Denied\nRead [^\n]*~/Documents")


def test_a_run_is_undone_only_after_a_confirmation_and_that_is_taken_back(world, windows, settings):
    hello = world.project / "hello.txt"
    world.sh("rm hello.txt")
    open_latest_run(settings)
    settings.click("Undo Run…")
    question = windows.find("Undo This Run")
    question.wait_for_text("restore +hello.txt")
    question.press("Return")
    windows.wait_until_shown(1)
    assert not hello.exists()

    settings.click("Undo Run…")
    windows.find("Undo This Run").click("Undo")
    settings.wait_for_text("Nothing differs")
    assert hello.read_text() == "hello\n"

    settings.click("Rewind…")
    windows.find("Rewind to This Checkpoint").click("Rewind")
    settings.wait_for_text("Deleted hello.txt")
    assert not hello.exists()


def test_an_undo_that_would_cost_the_users_work_is_refused(world, windows, settings):
    world.sh("echo run > hello.txt; echo new > new.txt")
    hello = put(world.project / "hello.txt", "my own work\n")
    open_latest_run(settings)
    settings.click("Undo Run…")
    refusal = windows.find("Cannot Undo All")
    refusal.wait_for_text("leave +hello.txt +changed since the run")
    assert (world.project / "new.txt").exists()

    refusal.click("Take Back the Rest")
    windows.find("The Undo Is Not Complete")
    assert not (world.project / "new.txt").exists() and hello.read_text() == "my own work\n"


def test_a_live_run_is_rewound(world, windows, settings):
    run = world.start("sh", "-c", "echo 1 > a; askfirst checkpoint --label good; echo 2 > a; echo ready; sleep 1000")
    run.expect("ready")
    open_latest_run(settings)
    settings.wait_for_focus("^Created a")
    settings.press("Down", "Down")
    settings.wait_for_focus("^good")
    settings.press("Return")
    windows.find("Rewind to This Checkpoint").click("Rewind")
    settings.wait_for_text("Rewound")
    assert (world.project / "a").read_text() == "1\n" and run.status is None


def test_the_window_works_while_the_daemon_is_silent(world, settings):
    settings.wait_for_text("No Waiting Requests")
    daemon = world.daemon_pid()
    os.kill(daemon, signal.SIGSTOP)
    try:
        settings.click("Runs")
        settings.click("Who Has Access")
        settings.wait_for_text("Type a file")
    finally:
        os.kill(daemon, signal.SIGCONT)

    settings.click("Runs")
    settings.wait_for_text("No Runs Yet")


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


def test_permission_is_added_with_a_chooser_and_a_duration(world, windows, settings):
    settings.click("Add Permission")
    form = windows.find("Add Permission")
    form.type(AGENT)
    form.click("Choose a File")
    chooser = windows.find("Choose a File")
    chooser.press("ctrl+l")
    chooser.type(str(world.taxes))
    chooser.box("Choose")
    chooser.press("Return")
    if gtk_is_at_least("4.18"):  # which first shows the file in its folder
        chooser.box("Documents")
        chooser.click("Choose")
    windows.wait_until_shown(2)

    form.press("Tab", "Tab", "Tab", "space")
    form.wait_for_text("30 days")
    form.press("Down", "Return")
    form.wait_until_gone("30 days")
    form.click("Add")
    settings.wait_for_text("taxes.txt\nIn all projects · Ends in (29|30) minutes")


def test_run_is_stopped_after_a_restart_of_the_daemon(world, windows, settings):
    settings.click("Runs")
    settings.wait_for_text("No Runs Yet")
    world.stop_daemon(signal.SIGKILL)
    run = world.start("sleep", 1000)
    settings.wait_for_text("Running Now")
    settings.click("Details", row=f"{AGENT} in ~/code/proj")
    settings.click("Stop…")
    question = windows.find(f"Stop {AGENT}")
    assert run.status is None
    question.click("Stop Run")
    assert run.finish(None).status == -signal.SIGTERM
    settings.wait_until_gone("Running since")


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
