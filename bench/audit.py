#!/usr/bin/python3
"""
Queries, listing and verifying on a full log, and what a run that is denied in a loop costs another.

usage: bench/audit.py [--askfirst PATH] [--entries N] [--rounds N]

The log is written straight into a throw-away home's database, with the hash chain that docs/audit.md describes.
"""
import contextlib
import hashlib
import random
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from common import environment_in, find_askfirst, new_parser, stop_daemon, throw_away_home

COLUMNS = ("id time event agent project run kind target path verdict scope expires by request grant program command "
           "count").split()
DAYS = 80  # that the log spans
DENIALS = 100_000
LONGEST_FLOOD = 10  # seconds; on a crowded machine, each denial waits its turn for a core
FLOOD = """
import sys
print(flush=True)
for number in range(int(sys.argv[1])):
    try:
        open(f"{sys.argv[2]}/{number % int(sys.argv[3])}")
    except PermissionError:
        pass
"""
# Each turn makes calls that the broker performs.
BYSTANDER = """
import os, sys, time
for _ in sys.stdin:
    start = time.perf_counter()
    for _ in range(50):
        os.mkdir("folder")
        os.rmdir("folder")
    print(time.perf_counter() - start, flush=True)
"""

Value = int | str | bytes | None


class Bench:
    def __init__(self, askfirst: str, home: Path) -> None:
        self.askfirst, self.home = askfirst, home
        self.project = home / "project"
        self.project.mkdir()
        self.environment = environment_in(home)

    def start(self, *argv: str, quiet: bool = False) -> subprocess.Popen[bytes]:
        return subprocess.Popen(argv, cwd=self.project, env=self.environment, bufsize=0, stdin=subprocess.PIPE,
                                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL if quiet else None)

    def time(self, *arguments: str) -> tuple[float, bytes]:
        start = time.perf_counter()
        output = subprocess.check_output([self.askfirst, *arguments], cwd=self.project, env=self.environment)
        return time.perf_counter() - start, output


# The log


def digest(values: list[Value]) -> str:
    parts = []
    for value in values:
        data = value if isinstance(value, bytes) else b"" if value is None else str(value).encode()
        letter = {int: b"i", str: b"s", bytes: b"b"}.get(type(value), b"n")
        parts.append(b"%s%d:%s" % (letter, len(data), data))
    return hashlib.sha256(b"".join(parts)).hexdigest()


def entries(count: int) -> Iterator[list[Value]]:
    """Runs of 100 entries, by 8 agents in 200 projects. Sockets are common and so are allows, but never together."""
    chance, previous = random.Random(1), ""
    span = DAYS * 86400 * 10**6
    first = time.time_ns() // 1000 - span
    for number in range(1, count + 1):
        if number % 100 == 1:
            agent, project = f"agent{chance.randrange(8)}", b"/home/tess/code/project%d" % chance.randrange(200)
        kind = "device" if number % 20_000 == 0 else chance.choice(["read", "read", "write", "net", "socket"])
        allowed = kind != "socket" and chance.random() < 0.5
        fields: dict[str, Value] = {
            "id": number, "time": first + span * number // count, "event": "use" if allowed else "denial",
            "agent": agent, "project": project, "run": f"{(number - 1) // 100:08x}", "kind": kind,
            "target": b"/home/tess/.config/tool%d/settings.json" % chance.randrange(1000),
            "verdict": "allow" if allowed else "deny", "by": None if allowed else "rule",
            "program": b"/usr/bin/node", "count": None if allowed else 1}
        row = [fields.get(column) for column in COLUMNS]
        previous = digest([previous, *row])
        yield [*row, previous]


def fill(bench: Bench, count: int) -> None:
    bench.time("log")
    stop_daemon(bench.home)
    path = bench.home / ".local/state/askfirst/askfirst.db"
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA cache_size = -500000")
        database.executemany(f"INSERT INTO log ({', '.join(COLUMNS)}, hash) VALUES (?{', ?' * len(COLUMNS)})",
                             entries(count))
    bench.time("grants")
    print(f"A log of {count:,} entries takes {path.stat().st_size / 1e6:.0f} MB.\n")


def measure_queries(bench: Bench, rounds: int) -> None:
    print(f"{'askfirst log --json':66}{'found':>6}{'median':>9}{'worst':>9}")
    for query in ["--run 00000042", "--kind device", "--since 15m", "--agent agent3 --kind device --since 30d",
                  "--project /home/tess/code/project7 --kind net --since 20d",
                  "--kind socket --verdict allow", "--kind device --since 79d", "--agent nobody",
                  "--verdict deny --last 100", "--last 100", "--last 500"]:
        results = [bench.time("log", "--json", *query.split()) for _ in range(rounds)]
        times = [seconds * 1000 for seconds, _ in results]
        print(f"  {query:64}{len(results[0][1].splitlines()):6}{statistics.median(times):6.0f} ms"
              f"{max(times):6.0f} ms")


def peak_memory(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def measure_listing(bench: Bench, count: int) -> None:
    print(f"\n{'listing all':14}{'time':>8}  peak memory after 1% and after 99% of it")
    for name, arguments in ("table", "log"), ("JSON", "log --json"):
        start, peaks = time.perf_counter(), []
        with bench.start(bench.askfirst, *arguments.split()) as listing:
            assert listing.stdout
            for number, _ in enumerate(open(listing.stdout.fileno(), "rb", closefd=False)):
                if number in (count // 100, count - max(count // 100, 2000)):
                    peaks.append(peak_memory(listing.pid))
        print(f"  {name:12}{time.perf_counter() - start:6.1f} s  {peaks[0]:.1f} MB, {peaks[1]:.1f} MB")
    print(f"{'--verify':14}{bench.time('log', '--verify')[0]:6.1f} s")


# A run that is denied in a loop


def observe(bench: Bench, neighbour: subprocess.Popen[bytes], bystander: subprocess.Popen[bytes]) -> list[list[float]]:
    """While the neighbour lasts: the times of a live run's calls, and of a whole new run, which needs the daemon."""
    assert neighbour.stdout and bystander.stdin and bystander.stdout
    neighbour.stdout.readline()
    calls: list[float] = []
    starts: list[float] = []
    deadline = time.monotonic() + LONGEST_FLOOD
    while len(calls) < 2 or neighbour.poll() is None and time.monotonic() < deadline:
        bystander.stdin.write(b"\n")
        calls.append(float(bystander.stdout.readline()))
        starts.append(bench.time("run", "--no-ask", "--", "true")[0])
    neighbour.terminate()
    return [calls, starts]


def measure_flood(bench: Bench, rounds: int) -> None:
    closed, shared = bench.home / "flood/closed", bench.home / "shared"
    for folder in closed, shared:
        folder.mkdir(parents=True)
        for number in range(2000):
            (folder / str(number)).touch()
    (closed.parent / ".askfirst").write_text("[ask]\nread = ./closed\n")
    run = [bench.askfirst, "run", "--agent", "flood", "--project", str(closed.parent)]
    flood = ["--", "python3", "-Ic", FLOOD, str(DENIALS)]
    neighbours = {"a busy loop, unconfined": ["sh", "-c", "echo; exec timeout 5 sh -c 'while :; do :; done'"],
                  "one path, --no-ask": [*run, "--no-ask", *flood, str(closed), "1"],
                  "2,000 paths, nobody to ask": [*run, *flood, str(closed), "2000"],
                  "one path in /tmp, --no-ask": [*run, "--no-ask", *flood, str(shared), "1"],
                  "nothing": ["sh", "-c", "echo; exec sleep 5"]}
    results: dict[str, list[list[float]]] = {name: [[], []] for name in neighbours}
    with bench.start(bench.askfirst, "run", "--no-ask", "--", "python3", "-c", BYSTANDER) as bystander:
        for _ in range(rounds):
            for name, argv in neighbours.items():
                with bench.start(*argv, quiet=True) as neighbour:
                    for kept, times in zip(results[name], observe(bench, neighbour, bystander)):
                        kept += times

    print(f"\nAnother run beside {DENIALS:,} denials: median (95th percentile)")
    print(f"{'':30}{'100 brokered calls':>20}{'a whole run':>20}")
    for name, both in results.items():
        cells = [f"{statistics.median(times) * 1000:.1f} ({statistics.quantiles(times, n=20)[-1] * 1000:.1f}) ms"
                 for times in both]
        print(f"  {name:28}{cells[0]:>20}{cells[1]:>20}")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000, metavar="N", help="default: 1000000")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="default: 5")
    options = parser.parse_args()
    askfirst = find_askfirst(parser, options.askfirst)
    if options.entries < 10_000 or options.rounds < 1:
        parser.error("it needs at least 10000 entries and one round")
    with throw_away_home() as home:
        bench = Bench(askfirst, home)
        fill(bench, options.entries)
        measure_queries(bench, options.rounds)
        measure_listing(bench, options.entries)
        measure_flood(bench, options.rounds)


if __name__ == "__main__":
    main()
