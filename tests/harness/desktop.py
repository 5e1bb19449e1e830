"""A private X server, session bus and dunst for one world."""
import re
import time
from pathlib import Path

from .process import SLOWDOWN, wait_for
from .world import put

STEADY = 1.5 * SLOWDOWN  # seconds; a click allows only once no prompt has come or gone for one
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={path}</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>
"""
DUNST_CONFIG = """[global]
font = DejaVu Sans 11
markup = full
width = 560
origin = top-left
offset = 20x20
dmenu = {menu}
mouse_left_click = do_action
notification_limit = {limit}
indicate_hidden = no
"""
# dunst shows buttons as a menu. This one notes the entries, and picks the one that `choice` names, once.
MENU = """#!/bin/sh
cd "$(dirname "$0")"
cat > entries.new
grep -m1 -Ff choice entries.new
rm -f choice
mv entries.new entries
"""
MOCK_SERVER = Path(__file__).with_name("notification_server.py")


class Desktop:
    """Runs that the world starts from now on prompt here. With a `limit`, dunst queues the banners beyond that many."""

    def __init__(self, world, screen="1000x800", dunst=True, limit=0):
        self.world = world
        self.folder = world.root / "desktop"
        self._env = {}
        server = self._spawn("Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-screen", 0, screen + "x24", "-noreset")
        self._env["DISPLAY"] = ":" + server.expect(r"(\d+)\n")[1]
        config = put(self.folder / "bus.conf", BUS_CONFIG.format(path=world.runtime / "bus"))
        self.bus = self._spawn("dbus-daemon", "--nofork", "--print-address", "--config-file", config)
        self._env["DBUS_SESSION_BUS_ADDRESS"] = self.bus.expect(r"(.+)\n")[1]
        world.env |= self._env
        menu = put(self.folder / "menu", MENU, 0o755)
        put(self.folder / "dunstrc", DUNST_CONFIG.format(menu=menu, limit=limit))
        if dunst:
            self.start_dunst()

    def _spawn(self, *argv):
        return self.world.spawn(*argv, watch=None, env=self._env)

    def output(self, *argv, status=0):
        process = self._spawn(*argv)
        result = process.finish(status)
        process.close()
        return result.out

    def _is_served(self, name="org.freedesktop.Notifications"):
        return "true" in self.output("dbus-send", "--print-reply", "--dest=org.freedesktop.DBus", "/",
                                     "org.freedesktop.DBus.NameHasOwner", f"string:{name}")

    def start_dunst(self):
        self.dunst = self._spawn("stdbuf", "-oL", "dunst", "-print", "-config", self.folder / "dunstrc")
        wait_for(self._is_served, "dunst to start")

    def start_mock_server(self, name, has_actions):
        """Starts notification_server.py, which says what the server does."""
        server = self._spawn("/usr/bin/python3", "-I", MOCK_SERVER, name, "body", *(["actions"] if has_actions else []))
        wait_for(self._is_served, "the notification server to start")
        return server

    def start_keyring(self):
        """Starts GNOME's keyring, unlocked as at a login. What it stores lies in the world's home."""
        password = put(self.folder / "password", "made-up")
        keyring = self._spawn("sh", "-c", f"exec gnome-keyring-daemon -f --unlock -c secrets < {password}")
        wait_for(lambda: self._is_served("org.freedesktop.secrets"), "the keyring to start")
        return keyring

    def stop_dunst(self):
        self.dunst.signal(9)
        self.wait_until_unserved("org.freedesktop.Notifications")

    def wait_until_unserved(self, name):
        wait_for(lambda: not self._is_served(name), f"{name} to leave the bus")

    def next_notification(self):
        """The summary and the body of the next notification that dunst receives."""
        return self.dunst.expect(r"(?s)\tsummary: '(.*?)'\n\tbody: '(.*?)'\n\t").groups()

    def shown(self):
        return int(self.output("dunstctl", "count", "displayed"))

    def wait_until_shown(self, count):
        wait_for(lambda: self.shown() == count, f"{count} notification(s) on screen")

    def wait_until_steady(self):
        time.sleep(STEADY)

    def press(self, label):
        """Reads the banner first, as a person does. Then presses a button, and returns the labels of all."""
        self.wait_until_steady()
        return self.press_at_once(label)

    def press_at_once(self, label):
        put(self.folder / "choice", f"#{label} (\n")
        entries = self.folder / "entries"
        entries.unlink(missing_ok=True)
        self.output("dunstctl", "context")
        wait_for(entries.exists, "dunst's menu")
        return re.findall(r"^#(.*?) \(", entries.read_text(), re.MULTILINE)

    def dismiss(self):
        self.output("dunstctl", "close")

    def click_body(self):
        self.output("xdotool", "mousemove", 200, 40, "click", 1)

    def screenshot(self, path):
        """Saves the screen, and returns the number of colours on it."""
        self.output("import", "-window", "root", path)
        return int(self.output("identify", "-format", "%k", path))
