"""A run hands URLs to the user's browser, and asks each time."""
import os
import signal

import pytest

from harness import is_alive, put, wait_for

URL = "https://login.example.com/authorize?client=a&state=$(b);'c'%20d"


@pytest.fixture
def opened(world):
    """Gives the user a browser, and returns a function that lists what it was started with."""
    record = put(world.documents / "opened")
    world.env["BROWSER"] = str(put(world.bin / "browser", f'#!/bin/sh\nprintf "%s\\n" "$@" >> {record}\n', 0o755))
    return lambda: record.read_text().splitlines()


@pytest.mark.parametrize("opener", ['"$BROWSER"', "xdg-open", "python3 -m webbrowser"])
def test_url_is_shown_and_then_opened_outside(world, opened, opener):
    run = world.start("sh", "-ec", f'{opener} "$0"; cat', URL)
    request = world.request("url", URL)
    assert opened() == []
    world.allow(request)
    assert wait_for(opened, "the browser") == [URL]
    run.finish()


def test_asks_each_time_and_stores_nothing(world, opened):
    run = world.start("sh", "-c", 'for _ in 1 2 3; do xdg-open "$0" 2>&- && echo yes || echo no; done', URL)
    world.allow(world.request("url", URL), "always")
    world.deny(world.request("url", URL))
    world.allow(world.request("url", URL))
    assert run.finish().out == "yes\nno\nyes\n"
    wait_for(lambda: opened() == [URL, URL], "the browser, twice")
    assert world.listing("grants") == []


def test_only_web_addresses_are_taken(world, opened):
    for text in ["file:///etc/passwd", "hello.txt", "--new-window", "javascript:alert(1)", "vscode://a/b", "",
                 "https://a.example/\nb", "https://a.example/ --flag"]:
        assert world.run("env", "xdg-open", text, status=None).status != 0, text
    run = world.start("env", "xdg-open", "http://localhost:1234/")
    world.allow(world.request("url", "http://localhost:1234/"))
    run.finish()
    assert wait_for(opened, "the browser") == ["http://localhost:1234/"]


def test_url_is_printed_where_nobody_can_be_asked(world, opened):
    assert URL in world.run("env", "xdg-open", URL, flags=["--no-ask"], status=None).err
    assert URL in world.run("env", "xdg-open", URL, timeout=None, status=None).err
    assert opened() == []


def test_without_browser_the_users_xdg_open_is_used(world, opened):
    os.rename(world.env.pop("BROWSER"), world.bin / "xdg-open")
    run = world.start("env", "xdg-open", URL)
    world.allow(world.request("url", URL))
    run.finish()
    assert wait_for(opened, "the browser") == [URL]


def test_browser_that_the_run_could_have_written_is_not_started(world, opened):
    planted = put(world.project / "browser", f"#!/bin/sh\necho planted >> {world.documents}/opened\n", 0o755)
    os.rename(world.env["BROWSER"], world.bin / "xdg-open")
    run = world.start("sh", "-c", 'xdg-open "$0"; sleep 0.3', URL, env={"BROWSER": str(planted)})
    world.allow(world.request("url", URL))
    run.finish()
    assert "planted" not in opened()


def test_browser_is_no_part_of_the_run(world):
    record = world.documents / "pid"
    browser = put(world.bin / "browser", f"#!/bin/sh\necho $$ > {record}; exec sleep 60\n", 0o755)
    run = world.start("sh", "-c", 'xdg-open "$0"; read pid; cat /proc/$pid/environ', URL, env={"BROWSER": str(browser)})
    world.allow(world.request("url", URL))
    pid = int(wait_for(lambda: record.exists() and record.read_text(), "the browser"))
    try:
        run.send(f"{pid}\n")
        assert "Permission denied" in run.finish(1).err
        assert is_alive(pid)
        assert "NoNewPrivs:\t0" in world.host(f"cat /proc/{pid}/status")  # A snap needs that.
    finally:
        os.kill(pid, signal.SIGKILL)


def test_login_reply_reaches_a_loopback_port(world, network):
    world.env["BROWSER"] = str(put(world.bin / "browser", '#!/bin/sh\nexec curl -s "$1?code=granted"\n', 0o755))
    run = world.start("python3", "-c", """if True:
        import os, socket, subprocess
        server = socket.create_server(("127.0.0.1", 1455))
        assert "DBUS_SESSION_BUS_ADDRESS" not in os.environ
        subprocess.run(["xdg-open", "http://127.0.0.1:1455/"], check=True)
        print(server.accept()[0].recv(100).split()[1].decode())
        """, env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={world.runtime}/bus"})
    world.allow(world.request("url", "http://127.0.0.1:1455/"))
    assert run.finish().out == "/?code=granted\n"
