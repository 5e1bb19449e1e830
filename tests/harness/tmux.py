"""A real terminal emulator, to see what a user would see."""
import re
import shlex
import time

from .process import wait_for
from .world import AGENT

QUIET = 0.7  # seconds; a prompt ignores keys for half a second


class Tmux:
    """An interactive bash in the project, on a tmux server of its own."""

    def __init__(self, world, name="tmux", columns=90, rows=24):
        self.world = world
        self.socket = world.root / name
        world.may_ask = True
        world.spawn("tmux", "-D", "-f", "/dev/null", "-S", self.socket, watch=None)
        wait_for(self.socket.exists, "tmux to start")
        self.command("new", "-d", "-x", columns, "-y", rows, "env PS1='ready> ' bash --norc --noprofile")
        self.shows("ready>")

    def command(self, *arguments):
        process = self.world.spawn("tmux", "-u", "-S", self.socket, *arguments, watch=None)
        try:
            return process.finish().out
        finally:
            process.close()

    def screen(self):
        return self.command("capture-pane", "-p")

    def shows(self, pattern):
        try:
            return wait_for(lambda: re.search(pattern, self.screen(), re.MULTILINE), repr(pattern))
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{self.screen()}") from None

    def hides(self, pattern):
        wait_for(lambda: not re.search(pattern, self.screen()), f"{pattern!r} to go")

    def keys(self, *keys):
        self.command("send-keys", *keys)

    def type(self, line):
        self.keys("-l", line)
        self.keys("Enter")

    def run(self, *command, then=""):
        self.type(f"askfirst run --agent {AGENT} -- {shlex.join(map(str, command))}{then}")

    def answer(self, key):
        self.shows(r"\[y\] Allow")
        time.sleep(QUIET)
        self.keys(key)
