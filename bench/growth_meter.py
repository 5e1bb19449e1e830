"""Measures the CPU time and the peak memory of askfirst's own processes, without those of the run."""
import contextlib
import ctypes
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common import environment_in, stop_daemon

PR_SET_CHILD_SUBREAPER = 36
LIBC = ctypes.CDLL(None)


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def plus(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.megabytes + other.megabytes)


def cost_of_process(pid: int) -> Cost:
    """The time includes that of the helpers which it has waited for."""
    clock = ctypes.c_int()
    LIBC.clock_getcpuclockid(pid, ctypes.byref(clock))
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    of_children = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return Cost(time.clock_gettime(clock.value) + of_children, int(peak) / 1000)


def children_named(parent: int, name: str) -> Iterator[int]:
    for path in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            status = path.read_text()
            if status.startswith(f"Name:\t{name}\n") and f"\nPPid:\t{parent}\n" in status and "VmHWM" in status:
                yield int(path.parent.name)


class Meter:
    """One measurement, in a home and with a daemon of its own."""

    def __init__(self, askfirst: str, home: Path) -> None:
        self.askfirst, self.home = askfirst, home
        self.project = home / "project"
        self.project.mkdir()
        self.environment = environment_in(home) | {"PATH": f"{home}/.local/bin:{Path(askfirst).parent}:/usr/bin:/bin"}

        # The daemon becomes this process's child, and so does a command whose shell has left.
        LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.shell("git init -q; git config user.name Tess; git config user.email tess@example.org")

    def put(self, name: str, text: str) -> Path:
        """`name` starts at home."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def shell(self, script: str, text: str = "") -> str:
        """Runs a script unconfined and unmeasured, with `text` as its input."""
        result = subprocess.run(["sh", "-ec", script], cwd=self.project, env=self.environment, input=text, text=True,
                                capture_output=True)
        if result.returncode != 0:
            sys.exit(f"'{script}' failed:\n{result.stderr}")
        return result.stdout

    def _restart_daemon(self) -> None:
        """So its figures hold nothing of the preparation."""
        stop_daemon(self.home)
        self.shell("askfirst pending")

    def _with_daemon(self, cost: Cost) -> Cost:
        self.shell("askfirst pending")  # It has dealt with all that came before.
        return cost.plus(cost_of_process(max(children_named(os.getpid(), "askfirstd"))))

    def run(self, script: str, *flags: str, meanwhile: str = "") -> Cost:
        """A run's broker, its helpers and the daemon, up to the script's end. `meanwhile` is a script for outside."""
        self._restart_daemon()
        command = ["bash", "-ec", f"{script}\necho; read"]
        with subprocess.Popen([self.askfirst, "run", "--agent", "bench", *(flags or ["--no-ask"]), "--", *command],
                              cwd=self.project, env=self.environment, text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=(self.home / "errors").open("w")) as run:
            assert run.stdout
            self.shell(meanwhile)
            if run.stdout.readline() != "\n":
                sys.exit(f"'{script}' failed in a run:\n{(self.home / 'errors').read_text()}")

            cost = cost_of_process(run.pid)
            for lender in children_named(run.pid, "askfirst-lender"):
                cost = cost.plus(cost_of_process(lender))
            cost = self._with_daemon(cost)
            run.communicate("\n")
        return cost

    def command(self, arguments: str) -> Cost:
        """One of askfirst's other commands, and the daemon."""
        self._restart_daemon()

        # A process's peak includes that of the one it was forked from, so a shell forks it, and this one reaps it.
        pid = int(self.shell(f"(while [ -e /proc/$$/cwd ]; do sleep 0.01; done; exec askfirst {arguments}) "
                             "> ~/output 2> ~/errors & echo $!"))
        _, status, usage = os.wait4(pid, 0)
        if status != 0:
            sys.exit(f"'askfirst {arguments}' failed:\n{(self.home / 'errors').read_text()}")
        return self._with_daemon(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000))
