"""A request that waits out of sight, or has timed out, is told of: on the desktop, and in the run's terminal."""
import re

import pytest

from harness import AGENT, TAXES, put, wait_for
from harness.desktop import Desktop
from harness.process import Terminal
from harness.tmux import Tmux

TITLE = f"askfirst: {AGENT} waits for your answer"


@pytest.fixture
def desktop(world):
    return Desktop(world)


def next_notice(desktop, summary):
    """Waits for a notification with this summary, and returns its body."""
    while (notification := desktop.next_notification())[0] != summary:
        pass
    return notification[1]


def ask_and_dismiss(world, desktop, path):
    before = desktop.shown()
    run = world.start("cat", path, timeout=None)
    request = world.request()
    desktop.wait_until_shown(before + 1)
    desktop.dismiss()
    return run, request


# The notice that counts

def test_one_notice_counts_the_dismissed_requests_of_all_runs(world, desktop):
    first_run, first = ask_and_dismiss(world, desktop, world.taxes)
    body = next_notice(desktop, "1 request waits for your answer")
    assert "~/Documents" in body and "askfirst watch" in body
    desktop.wait_until_shown(1)

    _, second = ask_and_dismiss(world, desktop, world.sibling / "hello.txt")
    next_notice(desktop, "2 requests wait for your answer")
    desktop.wait_until_shown(1)

    world.allow(first)
    assert first_run.finish().out == TAXES
    assert "~/code/lib" in next_notice(desktop, "1 request waits for your answer")
    world.deny(second)
    desktop.wait_until_shown(0)


def test_notice_counts_the_requests_beyond_those_shown_and_goes_with_their_run(world, desktop):
    files = [put(world.home / f"folder{number}/file") for number in range(6)]
    run = world.start("sh", "-c", "for file; do cat $file & done; wait", "sh", *files, timeout=None)
    world.requests(6)
    next_notice(desktop, "6 requests wait for your answer")
    desktop.wait_until_shown(4)
    run.close()
    desktop.wait_until_shown(0)


def test_on_gnome_the_notice_does_not_wait_for_a_dismissal(world, desktop):
    world.start("cat", world.taxes, timeout=None, env={"XDG_CURRENT_DESKTOP": "ubuntu:GNOME"})
    world.request()
    next_notice(desktop, "1 request waits for your answer")


def test_notice_only_opens_the_window(world, desktop):
    run, request = ask_and_dismiss(world, desktop, world.taxes)
    next_notice(desktop, "1 request waits for your answer")
    desktop.wait_until_shown(1)
    assert desktop.press("Show Requests") == ["Show Requests"]
    wait_for(lambda: desktop.output("xdotool", "search", "--name", "Agent Permissions", status=None), "the window")
    assert [waiting["id"] for waiting in world.pending()] == [request["id"]]
    assert world.listing("grants") == [] and not run.has_news()


def test_closed_notice_comes_back_for_a_new_request(world, desktop):
    ask_and_dismiss(world, desktop, world.taxes)
    next_notice(desktop, "1 request waits for your answer")
    desktop.wait_until_shown(1)
    desktop.dismiss()
    desktop.wait_until_steady()
    assert desktop.shown() == 0

    ask_and_dismiss(world, desktop, world.sibling / "hello.txt")
    next_notice(desktop, "2 requests wait for your answer")


def test_names_in_a_notice_are_shown_not_obeyed(world, desktop):
    ask_and_dismiss(world, desktop, put(world.home / "<b>a\t\n/file"))
    assert r"&lt;b&gt;a\x09\x0a" in next_notice(desktop, "1 request waits for your answer")


# A time-out

def test_timeout_leaves_a_notice_whose_command_allows(world, desktop):
    world.may_ask = True
    shell = world.start("sh", timeout="0.2")
    shell.send("cat ~/Documents/taxes.txt; echo status $?\n")
    shell.expect("status 1")
    body = next_notice(desktop, "You missed a request")
    assert "~/Documents" in body

    world.askfirst(*re.search("askfirst (allow .*)", body)[1].split())
    desktop.wait_until_shown(0)
    shell.send("cat ~/Documents/taxes.txt\n")
    shell.expect(TAXES)


def test_notice_of_a_timeout_outlasts_its_run(world, desktop):
    world.may_ask = True
    assert "no answer came in time" in world.run("cat", world.taxes, timeout="0.2", status=1).err
    command = desktop.dunst.expect(r"askfirst (allow \w+ --narrow --scope project)")[1]
    world.askfirst(*command.split())
    desktop.wait_until_shown(0)
    assert world.run("cat", world.taxes).out == TAXES


def test_timeout_leaves_a_line_in_the_terminal_that_asked(world):
    world.may_ask = True
    script = "cat ~/Documents/taxes.txt; until [ -e again ]; do sleep 0.1; done; cat ~/Documents/taxes.txt"
    shell = world.terminal("sh", "-c", script, timeout="0.5")
    shell.expect(f"No answer came in time: {AGENT} wants to read .*~/Documents")
    world.askfirst(*shell.expect(r"You can still allow it.*: askfirst (allow \w+ --narrow)")[1].split())
    put(world.project / "again")
    shell.expect(TAXES.strip())


# The terminal's mark

def title(tmux):
    return tmux.command("display", "-p", "#{pane_title}").strip()


@pytest.mark.parametrize("prompt", ["terminal", "desktop"])
@pytest.mark.parametrize("ending", ["answer", "Ctrl-C"])
def test_terminal_has_a_title_and_a_bell_while_a_request_waits(world, prompt, ending):
    tmux = Tmux(world)
    tmux.command("select-pane", "-T", "before")
    tmux.command("set-hook", "-g", "alert-bell", "set -g @rang yes")
    tmux.type(f"askfirst run --agent {AGENT} --prompt {prompt} --timeout 300 -- cat {world.taxes}")
    request = world.request()
    wait_for(lambda: title(tmux) == TITLE, "the mark")
    wait_for(lambda: "yes" in tmux.command("show", "-gq", "@rang"), "the bell")

    if ending == "answer":
        world.allow(request)
        tmux.shows(TAXES.strip())
    else:
        tmux.keys("C-c")
    wait_for(lambda: title(tmux) == "before", "the earlier title")


def test_mark_leaves_a_full_screen_program_as_it_is(world):
    draw = put(world.project / "draw", rf"printf '\033[?1049h\033[5;9Hdrawn'; cat {world.taxes} >/dev/null; read line")
    tmux = Tmux(world)
    tmux.type(f"askfirst run --agent {AGENT} --prompt desktop --timeout 300 -- sh {draw}")
    request = world.request()
    wait_for(lambda: title(tmux) == TITLE, "the mark")
    world.allow(request)
    wait_for(lambda: title(tmux) != TITLE, "the mark to go")
    assert tmux.screen().strip() == "drawn"
    assert tmux.command("display", "-p", "#{cursor_x} #{cursor_y}").split() == ["13", "4"]


def test_mark_goes_to_the_terminal_and_not_to_standard_output(world):
    output = world.root / "output"
    command = f"askfirst run --agent {AGENT} --prompt desktop --timeout 300 -- cat {world.taxes} > {output}"
    shell = world.spawn("sh", "-c", command, kind=Terminal, watch=None)
    request = world.request()
    shell.expect(TITLE)
    world.allow(request)
    shell.finish()
    assert output.read_text() == TAXES


# doctor

def test_doctor_knows_that_the_dialog_needs_no_notification_server(world):
    def check():
        return next(check for check in world.listing("doctor") if check["check"] == "desktop prompts")

    Desktop(world, dunst=False)
    assert check()["status"] == "ok" and "the dialog" in check()["detail"]
    del world.env["DISPLAY"]
    assert check()["status"] == "warning" and "askfirst watch" in check()["detail"]
