"""The request dialog, on a real X server."""
import re
import signal

import pytest

from harness import AGENT, TAXES, put, wait_for
from harness.desktop import Desktop
from harness.network import V4
from harness.windows import Windows

TITLE = f"{AGENT} wants to read the file ~/Documents/taxes.txt"
SCOPES = {"Once", "This Run", "This Project", "Always"}


@pytest.fixture
def desktop(world):
    """It has no notification server."""
    return Desktop(world, dunst=False)


@pytest.fixture
def windows(world, desktop):
    with Windows(world, desktop) as made:
        yield made


def ask_for_taxes(world):
    run = world.start("bash", "-c", "dash -c 'cat ~/Documents/taxes.txt; exit $?'; exit $?", timeout=None)
    return run, world.request("read", world.documents)


def grants(world):
    return [(grant["verdict"], grant["target"], grant["scope"]) for grant in world.listing("grants")]


def test_click_on_a_notification_opens_it_and_a_wider_target_can_be_allowed(world, desktop, windows):
    desktop.start_dunst()
    run, _ = ask_for_taxes(world)
    desktop.wait_until_shown(1)
    assert windows.on_screen() == []
    wait_for(lambda: desktop.shown() == 0 or desktop.click_body(), "the click to land")

    dialog = windows.find(TITLE)
    assert {"~/code/proj", "/usr/bin/cat", "dash ← bash", "~/Documents", *SCOPES} <= set(dialog.texts())
    assert grants(world) == []
    dialog.click("~/Documents")
    dialog.click("This Project")
    dialog.click("Allow")
    assert run.finish().out == TAXES
    assert grants(world) == [("allow", str(world.documents), "project")]
    assert [entry["by"] for entry in world.listing("log") if entry["event"] == "answer"] == ["dialog"]
    windows.wait_until_shown(0)


def test_port_is_kept_to_this_computer_unless_the_network_is_picked(world, windows, network):
    run = world.interpreter(timeout=None)
    for port, clicks in (8080, ["Allow"]), (8081, ["Whole network", "Allow"]):
        run.begin(f"server = listening(('0.0.0.0', {port}))")
        world.request("listen", port)
        dialog = windows.find(f"port {port}")
        assert "This computer only" in dialog.texts()
        for name in clicks:
            dialog.click(name)
        assert run.reply() == "ok"
    assert sorted(grants(world)) == [("allow", "8081", "run"), ("allow", "localhost:8080", "run")]


@pytest.mark.parametrize("button, is_real", [("Allow Without Secrets", False), ("Allow With Secrets", True)])
def test_secret_file_is_allowed_with_or_without_its_secrets(world, windows, button, is_real):
    dotenv = put(world.project / ".env", "PASSWORD=hush-hush\n")
    run = world.start("cat", ".env")
    world.request("read", dotenv)
    windows.find("wants to read").click(button)
    assert re.fullmatch("PASSWORD=hush-hush\n" if is_real else r"PASSWORD=\w{9}\n", run.finish().out)


def test_stands_in_for_a_server_without_actions_and_works_by_keyboard(world, desktop, windows):
    server = desktop.start_mock_server("plain", has_actions=False)
    run, _ = ask_for_taxes(world)
    dialog = windows.find(TITLE)
    dialog.box("Deny")
    dialog.press("Tab", "Down", "space", "alt+w")
    dialog.wait_until_pressed("Always")
    dialog.press("alt+d")
    assert "Permission denied" in run.finish(1).err
    assert grants(world) == [("deny", str(world.documents), "always")]
    assert not server.has_news()


def test_server_without_actions_names_the_command_where_the_display_is_gone(world, desktop):
    server = desktop.start_mock_server("plain", has_actions=False)
    world.env |= {"WAYLAND_DISPLAY": "/nonexistent", "GDK_BACKEND": "wayland"}
    _, request = ask_for_taxes(world)
    assert server.expect(r"askfirst allow (\w+) ")[1] == request["id"]


def test_keys_meant_for_another_window_answer_nothing(world, windows):
    run, request = ask_for_taxes(world)
    dialog = windows.find(TITLE)
    dialog.press("Return", "space", "KP_Enter")
    for keys in ["Return"], ["space"], ["Up", "Return"], ["shift+Tab", "space"], ["l", "Tab", "Tab", "Return"]:
        dialog.box("Allow")
        dialog.press(*keys)
    dialog.box("Allow")
    dialog.press("Escape")
    windows.wait_until_shown(0)

    assert grants(world) == []
    assert [waiting["id"] for waiting in world.pending()] == [request["id"]]
    world.allow(request)
    assert run.finish().out == TAXES


def test_uses_the_display_of_the_run_without_a_bus_and_goes_when_answered_elsewhere(world, windows):
    del world.env["DBUS_SESSION_BUS_ADDRESS"], world.env["AT_SPI_BUS_ADDRESS"]
    (world.runtime / "bus").unlink()
    world.askfirst("ps", env={"DISPLAY": "", "WAYLAND_DISPLAY": "/nonexistent", "GDK_BACKEND": "wayland"})
    run, request = ask_for_taxes(world)
    windows.wait_until_shown(1)
    world.allow(request)
    windows.wait_until_shown(0)
    assert run.finish().out == TAXES


def test_goes_with_the_daemon(world, windows):
    run, _ = ask_for_taxes(world)
    windows.wait_until_shown(1)
    run.signal(signal.SIGSTOP)  # It would start another daemon, and ask again.
    world.stop_daemon(signal.SIGKILL)
    windows.wait_until_shown(0)
    run.signal(signal.SIGKILL)


def test_fifty_hosts_get_one_window_and_a_wider_target_settles_them(world, windows, network):
    names = [f"n{number}.example.com" for number in range(50)]
    network.zone |= dict.fromkeys(names, [V4])
    network.serve((V4, 80))
    world.may_ask = True  # The first requests can come before the last thread has started.
    run = world.interpreter(timeout=None)
    run(f"calls = [background(reach, (name, 80)) for name in {names}]")
    assert {request["target"] for request in world.requests(50)} == set(names)

    first = windows.find("wants to connect")
    first.click("Allow")
    wait_for(lambda: len(world.pending()) == 49, "the answer")
    second = windows.find(f"^(?!{re.escape(first.title)})")
    second.box("Allow")
    assert windows.on_screen() == [second.x_id]
    second.click("*.example.com")
    second.click("Allow")
    assert run("[call() for call in calls]") == ["ok"] * 50
    windows.wait_until_shown(0)


def test_bad_name_is_shown_harmlessly_and_leaves_the_target_in_view(world, windows):
    secret = put(world.project.joinpath(*["<b>W" * 50] * 19, "a\n\x1b[2J\u202e\udcff&  b/.env"))
    run = world.start("cat", secret, flags=["--seal"], timeout=None)
    world.request("read")
    dialog = windows.find(f"{AGENT} wants to read a file")
    subject, whole = [text for text in dialog.texts() if text.endswith(r"/a\x0a\x1b[2J\u202e\xff&␣␣b/.env")]
    assert subject.startswith("~/code/proj/<b>W") and len(subject) < 130
    assert whole.count("<b>W") == 50 * 19
    dialog.wait_for_text("passwords or keys")

    width, height = dialog.size()
    assert width < 640 and height < 768
    dialog.click("Deny")
    assert "Permission denied" in run.finish(1).err


def test_warns_of_full_control_and_offers_nothing_wider(world, windows):
    target = put(world.home / ".config/autostart/a.desktop")
    run = world.start("sh", "-c", f"echo x > {target}; cat", timeout=None, cwd=world.home)
    assert world.request("write")["target"] == str(target.parent)
    dialog = windows.find("wants to overwrite")
    dialog.wait_for_text("full control")
    assert not {"~/.config", "This Project"} & set(dialog.texts())
    dialog.click("Once")
    dialog.click("Allow")
    wait_for(lambda: target.read_text() == "x\n", "the write")
    assert [entry["scope"] for entry in world.listing("log") if entry["event"] == "grant"] == ["once"]
    run.finish()


def test_url_is_shown_whole_and_has_no_scopes(world, windows):
    record = world.documents / "opened"
    world.env["BROWSER"] = str(put(world.bin / "browser", f'#!/bin/sh\nprintf %s "$1" > {record}\n', 0o755))
    url = "https://login.example.com/authorize?a=<b>&state=" + "0123456789" * 400
    run = world.start("sh", "-ec", 'xdg-open "$0"; cat', url, timeout=None)
    world.request("url")
    dialog = windows.find("wants to open a page")
    texts = set(dialog.texts())
    assert {url, "login.example.com"} <= texts and not texts & SCOPES
    dialog.click("Allow")
    wait_for(lambda: record.exists() and record.read_text() == url, "the browser")
    run.finish()
