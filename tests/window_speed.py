"""
Times the settings window and its commands with 1,000 grants and 100,000 log entries, and prints a table.

    ASKFIRST_PREFIX=PREFIX python3 tests/window_speed.py

A step lasts from the input until a screen reader can read the result. Its stall is the longest that the window's main
loop took meanwhile to answer a D-Bus call, which is sent every few milliseconds.
"""
import contextlib
import os
import sqlite3
import statistics
import tempfile
import threading
import time
from pathlib import Path

import dbus

from harness import wait_for
from harness.desktop import Desktop
from harness.windows import ACCESSIBLE, Windows
from harness.world import World

GRANTS, ENTRIES, RUNS, PROJECTS, ROUNDS = 1000, 100_000, 2500, 20, 5


def grant_rows(world, projects, now):
    for number in range(GRANTS):
        project = projects[number % PROJECTS] if number % 3 else None
        kind, target = ("net", f"host{number}.example") if number % 2 else ("read", f"{world.home}/data/{number}")
        yield project, kind, target.encode(), "project" if project else "always", now


def log_rows(world, projects, now):
    """The latest run has half of all entries."""
    for number in range(ENTRIES):
        run, step = divmod(number, ENTRIES // 2 // RUNS) if number < ENTRIES // 2 else (RUNS, number - ENTRIES // 2)
        event = "start" if step == 0 else "denial" if step % 2 else "use"
        kind, target = (None, None) if step == 0 else ("read", f"{world.home}/data/{step % 3000}".encode())
        yield now - (ENTRIES - number) * 10**6, event, projects[run % PROJECTS], f"{run:08x}", kind, target


def fill(world):
    projects = [bytes(world.repository(f"project{number}")) for number in range(PROJECTS)]
    now = time.time_ns() // 1000
    world.listing("grants")
    world.stop_daemon()
    with contextlib.closing(sqlite3.connect(world.state / "askfirst.db")) as database, database:
        database.executemany("INSERT INTO grants (agent, project, kind, target, scope, verdict, created, by, label)"
                             " VALUES ('claude', ?, ?, ?, ?, 'allow', ?, 'command', x'')",
                             grant_rows(world, projects, now))
        database.executemany("INSERT INTO log (time, event, agent, project, run, kind, target, hash)"
                             " VALUES (?, ?, 'claude', ?, ?, ?, ?, '')", log_rows(world, projects, now))


class Stalls(threading.Thread):
    def __init__(self, address):
        super().__init__(daemon=True)
        self.bus, self.longest = dbus.bus.BusConnection(address), 0
        self.bus.set_exit_on_disconnect(False)

    def run(self):
        with contextlib.suppress(dbus.DBusException):
            while True:
                started = time.monotonic()
                self.bus.call_blocking("org.askfirst.Settings", "/org/askfirst/Settings", "org.gtk.Actions", "List",
                                       None, ())
                self.longest = max(self.longest, time.monotonic() - started)
                time.sleep(0.005)


def first_rows(windows, address):
    """The names of the first rows of each list. Reading all of them would take longer than what is timed."""
    children = windows.children(address)
    if windows.call(address, ACCESSIBLE, "GetRoleName") == "list":
        return [windows.get(child, "Name") for child in children[:2]]
    return [name for child in children for name in first_rows(windows, child)]


def measure_window(world, windows):
    def wait_for_row(text):
        def look():
            with contextlib.suppress(dbus.DBusException, KeyError):
                return any(text in name for name in first_rows(windows, windows.titles()["Agent Permissions"]))
            return False

        wait_for(look, text)

    def step(name, act, text):
        time.sleep(1)
        stalls.longest, started = 0, time.monotonic()
        act()
        wait_for_row(text)
        took = time.monotonic() - started
        time.sleep(0.5)
        print(f"{name:44}{took * 1000:7.0f} ms{stalls.longest * 1000:7.0f} ms")

    started = time.monotonic()
    world.spawn(world.program, "settings")
    wait_for_row("Grant ")
    print(f"{'open the window on the agent':44}{(time.monotonic() - started) * 1000:7.0f} ms")

    window = windows.find("Agent Permissions")
    stalls = Stalls(world.env["DBUS_SESSION_BUS_ADDRESS"])
    stalls.start()

    step("show a new grant", lambda: world.grant("read", world.key, agent="claude"), "id_ed25519")
    window.press("ctrl+f")
    step("search the grants", lambda: window.type("host77"), "host77.example")
    step("clear the search", lambda: window.press("ctrl+a", "BackSpace"), "id_ed25519")
    window.click("Who Has Access")
    window.press("ctrl+f")
    step("who can reach a host", lambda: window.type("host7.example"), "can connect to host7.example")
    window.click("Requests")
    step("list the runs", lambda: window.press("Down"), f"Run {RUNS:08x}")
    step("open the run with 50,000 entries", lambda: window.press("ctrl+f", "Return", "Return"), "Denied")


def measure_commands(world):
    for arguments in ["access", "claude"], ["access", "--to", "host7.example"], ["runs"]:
        times = []
        for _ in range(ROUNDS):
            started = time.monotonic()
            world.askfirst(*arguments)
            times.append(time.monotonic() - started)
        print(f"{'askfirst ' + ' '.join(arguments):44}{statistics.median(times) * 1000:7.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as no_programs:
        with World(Path(os.environ["ASKFIRST_PREFIX"]).resolve(), no_programs) as made:
            fill(made)
            print(f"{'':44}{'takes':>10}{'stall':>10}")
            with Windows(made, Desktop(made, dunst=False)) as readable:
                measure_window(made, readable)
            measure_commands(made)
