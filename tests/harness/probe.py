"""Drives programs/probe.c, which makes single calls on request and reports how each went."""
import errno
import functools
import os
import subprocess
from typing import NamedTuple

from .process import Process

AT_FDCWD = -100

# mode: (flags of `askfirst run`, what goes before a test program's name, what goes after it)
MODES = {
    "shim": ([], [], ""),
    "no-shim": ([], ["env", "-u", "LD_PRELOAD"], ""),
    "static": ([], [], "-static"),
    "sealed": (["--seal"], [], ""),
}


@functools.cache
def _syscall_numbers():
    macros = subprocess.check_output(["gcc", "-dM", "-E", "-include", "asm/unistd.h", "-xc", os.devnull], text=True)
    return dict(line.split(maxsplit=2)[1:] for line in macros.splitlines() if line.startswith("#define __NR"))


def syscall_number(name):
    value = f"__NR_{name}"
    while not value.isdigit():
        value = _syscall_numbers()[value]
    return int(value)


def encode(name, *arguments):
    words = [f"n{int(value)}" if isinstance(value, int) else "s" + os.fsencode(value).hex() for value in arguments]
    return " ".join([name, *words]) + "\n"


class Reply(NamedTuple):
    outcome: str  # "ok", or a name like "EACCES"
    value: int
    text: str

    @classmethod
    def parse(cls, line):
        number, _, data = line.partition(" ")
        value = int(number)
        outcome = "ok" if value >= 0 else errno.errorcode.get(-value, f"errno {-value}")
        return cls(outcome, value, os.fsdecode(bytes.fromhex(data)))


class Probe(Process):
    def begin(self, name, *arguments):
        """Starts a call that may pause; `reply` gets its result."""
        self.send(encode(name, *arguments))

    def reply(self):
        return Reply.parse(self.expect(r"(.*)\n")[1])

    def call(self, name, *arguments):
        self.begin(name, *arguments)
        return self.reply()

    def attempt(self, name, *arguments):
        return self.call(name, *arguments).outcome

    def syscall(self, name, *arguments):
        """Makes a system call without the C library's wrapper, and so without the shim."""
        return self.call("syscall", syscall_number(name), *arguments)

    def open(self, path, flags=os.O_RDONLY):
        reply = self.call("open", path, flags, 0o644)
        assert reply.outcome == "ok", f"cannot open {path}"
        return reply.value

    def cat(self, path):
        """The file's text, or the name of the error."""
        reply = self.call("cat", path)
        return reply.text if reply.outcome == "ok" else reply.outcome
