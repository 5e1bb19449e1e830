"""Prompts on a real notification server."""
import re

import pytest

from harness import AGENT, TAXES, put, wait_for
from harness.desktop import Desktop

ALLOW = "Allow Until This Run Ends"


@pytest.fixture
def desktop(world):
    return Desktop(world)


@pytest.fixture
def asking(world, desktop):
    """A run, started without --timeout, whose prompt for ~/Documents is on screen."""
    run = world.start("cat", world.taxes, timeout=None)
    world.request("read", world.documents)
    desktop.wait_until_shown(1)
    return run


def test_prompt_is_shown_and_its_button_resumes_the_call(world, desktop, asking, tmp_path):
    summary, body = desktop.next_notification()
    assert summary == f"{AGENT} wants to read the file ~/Documents/taxes.txt"
    assert all(text in body for text in ["cat", "~/code/proj", f"askfirst allow {world.pending()[0]['id']}"])
    wait_for(lambda: desktop.screenshot(tmp_path / "prompt.png") > 10, "text on the screen")

    assert len(set(desktop.press(ALLOW)) - {"Details"}) <= 3  # That one is the body, and no button.
    assert asking.finish().out == TAXES
    desktop.wait_until_shown(0)
    wait_for(lambda: not world.listing("grants"), "the grant to end with the run")


def test_button_for_a_port_keeps_it_to_this_computer(world, desktop, network):
    run = world.interpreter(timeout=None)
    run.begin("server = listening(('0.0.0.0', 8080))")
    world.request("listen", "8080")
    desktop.wait_until_shown(1)
    assert ALLOW not in desktop.press("This Computer Only, for This Run")
    assert run.reply() == "ok"
    assert [grant["target"] for grant in world.listing("grants")] == ["localhost:8080"]


def test_button_for_a_secret_file_allows_only_its_masked_view(world, desktop):
    dotenv = put(world.project / ".env", "PASSWORD=hush-hush\n")
    run = world.start("cat", ".env")
    world.request("read", dotenv)
    desktop.wait_until_shown(1)
    assert ALLOW not in desktop.press("Allow Without Secrets for This Run")
    assert re.fullmatch(r"PASSWORD=\w{9}\n", run.finish().out)


def test_deny_button(desktop, asking):
    desktop.press("Deny")
    assert "Permission denied" in asking.finish(1).err


def test_remember_button_lasts_for_the_project(world, desktop, asking):
    desktop.press("Always in This Project")
    assert asking.finish().out == TAXES
    [grant] = world.listing("grants")
    assert (grant["scope"], grant["project"]) == ("project", str(world.project))
    assert world.run("cat", world.taxes).out == TAXES


@pytest.mark.parametrize("action", [Desktop.dismiss, Desktop.click_body])
def test_dismissing_allows_nothing(world, desktop, asking, action):
    def gone():
        action(desktop)
        return desktop.output("dunstctl", "count", "history").strip() != "0"

    wait_for(gone, "the prompt to go")
    [request] = world.pending()
    assert world.listing("grants") == []
    assert not asking.has_news()
    world.allow(request)
    assert asking.finish().out == TAXES


def test_prompt_goes_when_answered_elsewhere(world, desktop, asking):
    world.allow(world.pending()[0])
    desktop.wait_until_shown(0)
    assert asking.finish().out == TAXES


def test_prompt_goes_when_its_caller_dies(world, desktop):
    shell = world.start("sh", timeout=None)
    shell.send("cat ~/Documents/taxes.txt &\n")
    world.request()
    desktop.wait_until_shown(1)
    shell.send("kill -9 $!\n")
    desktop.wait_until_shown(0)
    assert world.pending() == []


def test_at_most_three_prompts_of_a_run_are_shown(world, desktop):
    files = [put(world.home / f"folder{number}/file", "x") for number in range(8)]
    run = world.start("sh", "-c", "for file; do cat $file & done; wait", "sh", *files, timeout=None)
    for left, request in zip(range(8, 0, -1), world.requests(8)):
        desktop.wait_until_shown(left if left <= 3 else 4)  # The fourth is the notice that counts them.
        world.allow(request)
    desktop.wait_until_shown(0)
    assert run.finish().out == "x" * 8


def test_death_of_the_server_allows_nothing(world, desktop, asking):
    desktop.stop_dunst()
    desktop.start_dunst()

    # The new server gives the old prompt's number to this one, or to a notice of the request that still waits.
    other = world.start("cat", "../lib/hello.txt", timeout=None)
    world.request("read", world.sibling)
    desktop.dunst.expect(r"summary: '.*lib/hello\.txt'")
    desktop.press(ALLOW)
    assert other.finish().out == "hello\n"
    assert not asking.has_news()
    assert [request["target"] for request in world.pending()] == [str(world.documents)]


@pytest.mark.parametrize("display", [None, "/nonexistent"])
def test_bus_without_a_server_or_a_display_denies_at_once(world, desktop, display):
    desktop.stop_dunst()
    del world.env["DISPLAY"]
    world.env |= {"WAYLAND_DISPLAY": display, "GDK_BACKEND": "wayland"} if display else {}
    world.may_ask = True
    assert "Permission denied" in world.run("cat", world.taxes, timeout=None, status=1).err


def test_markup_and_controls_in_names_are_shown_not_obeyed(world, desktop):
    project = world.repository("<b>bold")
    world.start("cat", put(world.home / "a\n\u202eb/file"), cwd=project, timeout=None)
    world.request()
    summary, body = desktop.next_notification()
    assert summary.endswith(r"~/a\x0a\u202eb/file")
    assert "&lt;b&gt;bold" in body


def test_long_path_leaves_both_its_ends_in_view(world, desktop):
    secret = put(world.project.joinpath(*["x" * 200] * 19, "real/.env"))
    world.start("cat", secret, timeout=None, flags=["--seal"])
    world.request("read", secret)
    summary, body = desktop.next_notification()
    assert summary == f"{AGENT} wants to read a file"
    assert re.match(r".* to answer.\n~/code/proj/x+…x+/real/\.env\n", body)
    assert len(body) < 350


def test_url_is_shown_after_its_host(world, desktop):
    host = "github.com." + "a." * 100 + "example.org"
    world.start("env", "xdg-open", f"https://{host}/{'b' * 4000}", timeout=None)
    world.request("url")
    assert re.search(r"\ngithub\.com[.a]+…[.a]+example\.org\nhttps://", desktop.next_notification()[1])
    assert set(desktop.press("Deny")) == {"Allow Once", "Deny", "Details"}


def test_prompt_for_a_start_up_file_says_full_control(world, desktop):
    world.start("sh", "-c", "echo x >> ~/.bashrc", timeout=None)
    world.request("write", world.home / ".bashrc")
    assert "full control" in desktop.next_notification()[1]
