#!/usr/bin/python3
"""
What it costs the broker to watch a run's limits, as a part of one core. It exits 1 if that reaches 2%.

usage: bench/limits.py [--askfirst PATH] [--seconds N]

Each figure is the broker's CPU time over the time that passed. The same work without limits runs just before it.
"""
import contextlib
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from common import environment_in, find_askfirst, new_parser, throw_away_home

TARGET = 0.02
OUTSIDERS = 500
LIMITS = ["--memory", "8G", "--cpus", "2", "--processes", "2000", "--time", "1h"]

# Each prints a line once it is under way.
WORK = {
    "an idle shell": "echo; sleep 600",
    "300 idle processes": "for i in $(seq 300); do sleep 600 & done; echo; wait",
    "50 processes that wake often": "for i in $(seq 50); do perl -e 'select undef, undef, undef, 0.05 while 1' & done; "
                                    "echo; wait",
    "short processes, one after another": "echo; while :; do (:); done",
}


@contextlib.contextmanager
def running(argv: list[str], home: Path) -> Iterator[int]:
    with subprocess.Popen(argv, cwd=home / "project", env=environment_in(home), stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE) as process:
        try:
            if not process.stdout or not process.stdout.readline():
                sys.exit(f"this did not start: {argv}")
            yield process.pid
        finally:
            process.terminate()


def cpu_seconds(pid: int) -> float:
    """Reads the clock that clock_getcpuclockid() would name, which Python lacks."""
    return time.clock_gettime(~pid << 3 | 2)


def load_of_broker(argv: list[str], home: Path, seconds: float) -> float:
    with running(argv, home) as broker:
        time.sleep(1)
        used, started = cpu_seconds(broker), time.monotonic()
        time.sleep(seconds)
        return (cpu_seconds(broker) - used) / (time.monotonic() - started)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=10, metavar="N", help="for each figure; default: 10")
    options = parser.parse_args()
    run = [find_askfirst(parser, options.askfirst), "run", "--no-ask"]
    if options.seconds <= 0:
        parser.error("--seconds must be above 0")

    print(f"The broker's part of one core, beside {OUTSIDERS} other processes")
    print(f"{'':38}{'no limits':>10}{'limits':>10}")
    costs = []
    with throw_away_home() as home:
        (home / "project").mkdir()
        others = f"for i in $(seq {OUTSIDERS}); do sleep 3600 & done; echo; wait"
        with running([*run, "--", "sh", "-c", others], home):
            for name, script in WORK.items():
                plain = load_of_broker([*run, "--", "sh", "-c", script], home, options.seconds)
                watched = load_of_broker([*run, *LIMITS, "--", "sh", "-c", script], home, options.seconds)
                print(f"{name:38}{plain:10.2%}{watched:10.2%}", flush=True)
                costs.append(watched - plain)

    if max(costs) >= TARGET:
        sys.exit(f"watching missed its target of {TARGET:.0%} of a core")


if __name__ == "__main__":
    main()
