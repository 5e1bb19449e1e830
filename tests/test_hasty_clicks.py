"""A click that was meant for something else allows nothing. dunst and the X server are real."""
import itertools
import re

import pytest

from harness import AGENT, KEY, put, wait_for
from harness.desktop import Desktop
from harness.windows import Windows

# On a busy machine a test's click may come more than a second late, and then rightly counts. So it tries again.
ATTEMPTS = 4
NUMBERS = itertools.count()
ALLOW = "Allow Until This Run Ends"


def ask(world):
    """Starts a run that asks to read a new file, which holds "x"."""
    run = world.start("cat", put(world.home / f"folder{next(NUMBERS)}/file", "x"), timeout=None)
    return run, world.request("read")


def is_pending(world, request):
    return request["id"] in [waiting["id"] for waiting in world.pending()]


def click_was_ignored(world, desktop, request):
    """Waits until the request is either answered or shown again."""
    def is_shown_again():
        desktop.dunst.has_news()
        return re.search(f"That click came too soon[^\t]*askfirst allow {request['id']}", desktop.dunst.out)

    wait_for(lambda: is_shown_again() or not is_pending(world, request), "the click to arrive")
    return is_shown_again()


def start_broadcasting_server(world):
    desktop = Desktop(world, dunst=False)
    return desktop, desktop.start_mock_server("broadcasting", has_actions=True)


@pytest.mark.parametrize("label", [ALLOW, "Always in This Project"])
def test_click_on_a_new_banner_is_ignored_and_a_later_one_counts(world, label):
    desktop = Desktop(world)
    for _ in range(ATTEMPTS):
        run = world.start("cat", put(world.home / f"folder{next(NUMBERS)}/file", "x"), timeout=None, watch=None)
        desktop.wait_until_shown(1)
        waiting = world.request("read")
        desktop.press_at_once(label)
        if click_was_ignored(world, desktop, waiting):
            break
        run.finish()
        desktop.wait_until_shown(0)
    else:
        pytest.fail("every click counted")

    desktop.wait_until_shown(1)
    assert is_pending(world, waiting) and not run.has_news()
    desktop.press(label)
    assert run.finish().out == "x"


@pytest.mark.parametrize("ending", [ALLOW, "Deny", "dismissed", "answered elsewhere"])
def test_banner_of_another_run_that_waited_in_the_queue_is_new_when_it_appears(world, ending):
    desktop = Desktop(world, limit=1)

    def queued():
        return int(desktop.output("dunstctl", "count", "waiting"))

    for _ in range(ATTEMPTS):
        _, first = ask(world)
        desktop.wait_until_shown(1)
        run, second = ask(world)
        wait_for(queued, "a banner in the queue")
        desktop.wait_until_steady()

        if ending == "dismissed":
            desktop.dismiss()
        elif ending == "answered elsewhere":
            world.deny(first)
        else:
            desktop.press_at_once(ending)

        # The notice that counts a dismissed request waits in the queue too.
        wait_for(lambda: ending == "dismissed" or not queued(), "the next banner")
        desktop.press_at_once(ALLOW)
        was_ignored = click_was_ignored(world, desktop, second)
        if ending == "dismissed":
            world.deny(first)
        if was_ignored:
            break
        desktop.wait_until_shown(0)
    else:
        pytest.fail("every second click counted")

    desktop.wait_until_shown(1)
    assert is_pending(world, second) and not run.has_news()
    desktop.press(ALLOW)
    assert run.finish().out == "x"


def test_click_just_after_another_programs_banner_has_closed_is_ignored(world):
    desktop, server = start_broadcasting_server(world)
    run, request = ask(world)
    server.expect("shown 1\n")
    desktop.wait_until_steady()

    server.send(f"server.NotificationClosed(99, 2); server.ActionInvoked(1, 'allow-{request['id']}')\n")
    server.expect("shown 2\n")
    assert is_pending(world, request)

    desktop.wait_until_steady()
    server.send(f"server.ActionInvoked(2, 'allow-{request['id']}')\n")
    assert run.finish().out == "x"


def test_deny_counts_at_once(world):
    desktop = Desktop(world)
    run, _ = ask(world)
    desktop.wait_until_shown(1)
    desktop.press_at_once("Deny")
    assert "Permission denied" in run.finish(1).err


def test_prompt_with_a_warning_is_allowed_only_in_the_dialog(world):
    desktop = Desktop(world)
    with Windows(world, desktop) as windows:
        run = world.start("cat", world.key, timeout=None)
        world.request("read", world.key)
        desktop.wait_until_shown(1)
        assert set(desktop.press("Review")) == {"Deny", "Review"}

        dialog = windows.find("id_ed25519")
        assert world.listing("grants") == []
        dialog.click("Allow")
        assert run.finish().out == KEY


def test_prompt_with_a_warning_and_no_dialog_names_the_command(world):
    desktop = Desktop(world)
    del world.env["DISPLAY"]
    run = world.start("cat", world.key, timeout=None)
    request = world.request("read", world.key)
    assert f"askfirst allow {request['id']}" in desktop.next_notification()[1]
    assert desktop.press("Deny") == ["Deny"]
    run.finish(1)


@pytest.mark.parametrize("action", ["allow", "remember"])
def test_action_that_a_prompt_with_a_warning_did_not_offer_allows_nothing(world, action):
    desktop, server = start_broadcasting_server(world)
    run = world.start("cat", world.key, timeout=None)
    request = world.request("read", world.key)
    server.expect("shown 1\n")
    desktop.wait_until_steady()

    server.send(f"for name in {action!r}, 'deny': server.ActionInvoked(1, name + '-{request['id']}')\n")
    assert "Permission denied" in run.finish(1).err


def test_notification_offers_no_allow_where_prompts_cannot_tell_each_other_of_changes(world):
    desktop = Desktop(world)
    world.pending()  # Makes the state folder.
    (world.state / "prompts-changed").mkdir()
    run, _ = ask(world)
    desktop.wait_until_shown(1)
    assert set(desktop.press("Deny")) == {"Deny", "Details"}
    run.finish(1)


def test_second_click_does_not_allow_in_the_dialog_that_the_first_uncovered(world):
    desktop = Desktop(world)
    with Windows(world, desktop) as windows:
        def open_dialog():
            run, request = ask(world)
            desktop.wait_until_shown(1)
            desktop.press_at_once("Details")
            dialog = windows.find(request["target"].rpartition("/")[2] + "/file$")
            dialog.box("Allow")
            return run, request, dialog

        for _ in range(ATTEMPTS):
            run, request, lower = open_dialog()
            _, _, upper = open_dialog()
            assert upper.box("Allow") == lower.box("Allow")  # With no window manager, both lie in the corner.
            upper.click("Allow")
            desktop.output("xdotool", "sleep", 0.3, "click", 1)
            desktop.wait_until_steady()
            if is_pending(world, request):
                break
        else:
            pytest.fail("every second click counted")

        windows.wait_until_shown(1)
        lower.click("Allow")
        assert run.finish().out == "x"


def test_second_press_does_not_accept_the_warning_of_a_new_permission(world):
    desktop = Desktop(world, dunst=False)
    with Windows(world, desktop) as windows:
        world.spawn(world.program, "settings")
        windows.find("Agent Permissions").click("Add Permission")
        form = windows.find("Add Permission")
        form.type(f"{AGENT}\t\t\t~/.ssh/id_ed25519")
        form.box("Add")
        form.press("alt+a", "sleep", "0.4", "key", "alt+a")
        form.wait_for_text("passwords or keys")
        desktop.wait_until_steady()
        assert world.listing("grants") == []

        form.click("Add Anyway")
        wait_for(lambda: world.listing("grants"), "the grant")
