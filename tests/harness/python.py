"""Drives inside.py, for the calls whose arguments are structures."""
import ast
import inspect
from pathlib import Path

from .process import Process

COMMAND = ["python3", "-S", "-c", Path(__file__).with_name("inside.py").read_text()]


class Python(Process):
    """Calling it runs source there, and gives the last line's value, "ok" for none, or the name of the error."""

    def __repr__(self):
        return f"<python\n--- stdout\n{self.out[-3000:]}\n--- stderr\n{self.err[-3000:]}>"

    def ready(self):
        self.own_pid = self.reply()  # `pid` is the broker's
        return self

    def begin(self, source):
        """Starts source that may pause; `reply` gets its result."""
        self.send(repr(inspect.cleandoc("\n" + source)) + "\n")

    def reply(self):
        return ast.literal_eval(self.expect(r"(.*)\n")[1])

    def __call__(self, source):
        self.begin(source)
        return self.reply()
