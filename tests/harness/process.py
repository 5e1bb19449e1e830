"""Child processes whose output can be awaited, on pipes or on a terminal."""
import contextlib
import errno
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path
from typing import NamedTuple

SLOWDOWN = int(os.environ.get("ASKFIRST_TEST_SLOWDOWN", 1))  # for an emulated machine
PATIENCE = 45 * SLOWDOWN  # seconds; only a failing test waits this long
WATCH_INTERVAL = 0.25 * SLOWDOWN ** 2


def wait_for(condition, what):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1] not in (b"Z", b"X")
    except (FileNotFoundError, ProcessLookupError):
        return False


class Result(NamedTuple):
    status: int  # negative for a signal
    out: str
    err: str

    @property
    def screen(self):
        """What a run wrote to its terminal, without the lines at its start and its end."""
        return re.sub(r"askfirst: \S+ (is confined|made \d+ change).*\n", "", self.out)


class Process:
    """A command in a session of its own. While a test waits for it, `watch` is called now and then, and may raise."""

    def __init__(self, argv, *, watch=None, **popen):
        self.argv = [os.fspath(word) if isinstance(word, Path) else str(word) for word in argv]
        self._watch = watch
        self._out, self._err, self._unsent = bytearray(), bytearray(), bytearray()
        self._consumed = 0
        self._input_ends = False
        self._child, self._input, self._outputs = self._spawn(popen)
        self.pid = self._child.pid
        self._pidfd = os.pidfd_open(self.pid)
        for stream in filter(None, [self._input, *self._outputs]):
            os.set_blocking(stream.fileno(), False)

    def _spawn(self, popen):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        # A suite that was started in the background has inherited an ignored SIGINT.
        child = subprocess.Popen(["env", "--default-signal", *self.argv], start_new_session=True, bufsize=0,
                                 **pipes | popen)
        outputs = {child.stdout: self._out, child.stderr: self._err}
        return child, child.stdin, {stream: buffer for stream, buffer in outputs.items() if stream}

    @property
    def out(self):
        return os.fsdecode(bytes(self._out))

    @property
    def err(self):
        return os.fsdecode(bytes(self._err))

    @property
    def status(self):
        """None while it runs. It is not reaped before `close`, so its ID cannot pass to another process."""
        info = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return info and (info.si_status if info.si_code == os.CLD_EXITED else -info.si_status)

    def __repr__(self):
        return f"<{self.argv}\n--- stdout\n{self.out[-3000:]}\n--- stderr\n{self.err[-3000:]}>"

    def account(self):
        """How far it has come, for the message of a test that failed while it waited for something else."""
        if self._child.returncode is not None:
            return f"closed: {self}"
        self._pump(0)
        return f"status {self.status}: {self}"

    def _pump(self, timeout):
        """Moves what can be moved, and says whether any output came."""
        readable, writable, _ = select.select([self._pidfd, *self._outputs], [self._input] if self._unsent else [],
                                              [], timeout)
        if writable:
            try:
                del self._unsent[:self._input.write(self._unsent) or 0]
            except BrokenPipeError:
                self._unsent.clear()
        if self._input_ends and self._input and not self._unsent:
            self._input.close()
        ready = [stream for stream in readable if stream in self._outputs]
        for stream in ready:
            self._read(stream)
        return bool(ready)

    def _read(self, stream):
        try:
            data = stream.read(1 << 16)
        except OSError as error:
            if error.errno != errno.EIO:  # a terminal's way to say EOF
                raise
            data = b""
        self._outputs[stream] += data or b""
        if data == b"":
            del self._outputs[stream]

    def _wait(self, condition, what):
        watched = started = time.monotonic()
        while not (value := condition()):
            if self.status is not None:
                while self._pump(0):
                    pass
                value = condition()
                assert value, f"ended with status {self.status} before {what}: {self}"
                break
            assert time.monotonic() - started < PATIENCE, f"gave up waiting for {what}: {self}"
            if self._watch and time.monotonic() - watched > WATCH_INTERVAL:
                self._watch()
                watched = time.monotonic()
            self._pump(WATCH_INTERVAL)
        return value

    def send(self, text):
        self._unsent += os.fsencode(text)
        self._pump(0)

    def expect(self, pattern):
        """Waits for a regular expression in the output after the previous match."""
        match = self._wait(lambda: re.compile(pattern).search(self.out, self._consumed), repr(pattern))
        self._consumed = match.end()
        return match

    def has_news(self):
        """Whether it has written anything after the previous match."""
        self._pump(0)
        return len(self.out) > self._consumed

    def signal(self, number):
        os.kill(self.pid, number)

    def _end_input(self):
        self._input_ends = True
        self._pump(0)

    def finish(self, status=0):
        """Ends its input, waits for its exit and checks the status, unless that is None."""
        self._end_input()
        self._wait(lambda: self.status is not None, "its exit")
        while self._pump(0):
            pass
        assert status in (None, self.status), f"status {self.status}, not {status}: {self}"
        return Result(self.status, self.out, self.err)

    def close(self):
        if self._child.returncode is not None:
            return
        self.signal(signal.SIGTERM)
        self._close_streams()
        select.select([self._pidfd], [], [], 3)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        os.close(self._pidfd)

    def _close_streams(self):
        for stream in filter(None, [self._input, self._child.stdout, self._child.stderr]):
            stream.close()


class Terminal(Process):
    """A command with a pseudo-terminal as its controlling terminal. All that it prints is in `out`."""

    def _spawn(self, popen):
        master, slave = os.openpty()
        self.name = os.ttyname(slave)
        self._input = open(master, "r+b", buffering=0)
        self.resize(24, 80)
        try:
            child = subprocess.Popen(["env", "--default-signal", "setsid", "--ctty", *self.argv], stdin=slave,
                                     stdout=slave, stderr=slave, **popen)
        finally:
            os.close(slave)
        return child, self._input, {self._input: self._out}

    def _end_input(self):
        """Closing a terminal would hang it up."""

    def resize(self, rows, columns):
        fcntl.ioctl(self._input, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
