#!/usr/bin/python3
"""
How long `askfirst run true` takes beside bubblewrap, and with many grants or files.

usage: bench/start.py [--askfirst PATH] [--rounds N]

All starts take turns in each round, in a rotating order, and a round takes the median of ten of each. They have a
throw-away home and daemon.
"""
import contextlib
import os
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path

from common import environment_in, find_askfirst, new_parser, stop_daemon, throw_away_home
from pairing import ratio, take_turns

SETTLE_SECONDS = 2.1  # A folder that has just changed is not cached.
STARTS_IN_A_ROUND = 10
GRANTS = [1000, 10_000]
PROJECTS = [(200_000, 2000), (200_000, 10_000), (1_000_000, 10_000)]  # files, and the folders that hold them

MINIMAL_BUBBLEWRAP = ["bwrap", "--ro-bind", "/", "/"]
BUBBLEWRAP = [*MINIMAL_BUBBLEWRAP, "--dev", "/dev", "--proc", "/proc", "--unshare-pid"]


def plant(project: Path, files: int, folders: int) -> None:
    for number in range(folders):
        folder = project / str(number // 100) / str(number)
        folder.mkdir(parents=True)
        (folder / "0").touch()
        for name in range(1, files // folders):  # Links need no inodes.
            os.link(folder / "0", folder / str(name))


def store_grants(home: Path, agent: str, count: int) -> None:
    """Each is for a folder that exists. The daemon must be stopped."""
    folders = [home / "granted" / str(number) for number in range(count)]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)

    with contextlib.closing(sqlite3.connect(home / ".local/state/askfirst/askfirst.db")) as store, store:
        store.executemany("INSERT INTO grants (agent, kind, target, label, scope, verdict, created, by)"
                          " VALUES (?1, 'read', ?2, ?2, 'always', 'allow', 0, 'command')",
                          [(agent, bytes(folder)) for folder in folders])


def start(home: Path, prefix: list[str]) -> tuple[float, bytes]:
    """Gives the seconds, and what was printed on standard error."""
    before = time.perf_counter()
    result = subprocess.run([*prefix, "true"], cwd=home / "empty", env=environment_in(home), check=True,
                            stdin=subprocess.DEVNULL, capture_output=True)
    return time.perf_counter() - before, result.stderr


def finish_scan(home: Path, prefix: list[str]) -> None:
    """A start reads only so many new names, and says so. The next goes on from there."""
    for _ in range(20):
        _, said = start(home, prefix)
        if not said:
            return
    raise SystemExit(f"{' '.join(prefix)} keeps saying: {said.decode()}")


def prepare(home: Path, askfirst: str) -> dict[str, list[str]]:
    def run(agent: str, project: Path) -> list[str]:
        return [askfirst, "run", "--agent", agent, "--project", str(project), "--"]

    empty = home / "empty"
    empty.mkdir()
    starts = {"minimal bubblewrap": MINIMAL_BUBBLEWRAP, "bubblewrap": BUBBLEWRAP, "empty project": run("plain", empty)}

    start(home, starts["empty project"])
    stop_daemon(home)
    for count in GRANTS:
        store_grants(home, f"with-{count}", count)
        starts[f"{count:,} grants"] = run(f"with-{count}", empty)

    for files, folders in PROJECTS:
        project = home / f"{files}-in-{folders}"
        plant(project, files, folders)
        starts[f"{files:,} files in {folders:,} folders"] = run("plain", project)

    os.sync()
    time.sleep(SETTLE_SECONDS)
    for prefix in starts.values():
        finish_scan(home, prefix)
    return starts


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=25, metavar="N", help="default: 25")
    options = parser.parse_args()
    askfirst = find_askfirst(parser, options.askfirst)

    with throw_away_home() as home:
        def time_starts(prefix: list[str]) -> float:
            return statistics.median(start(home, prefix)[0] for _ in range(STARTS_IN_A_ROUND))

        times = take_turns(prepare(home, askfirst), options.rounds, time_starts)

    bases = "minimal bubblewrap", "bubblewrap", "empty project"
    print(f"Median (quartiles) of {options.rounds} rounds, in times the start that heads the column")
    print(f"{'':44}", *(f"{base:>20}" for base in bases))
    for name, series in times.items():
        ratios = [ratio(series, times[base]) for base in bases]
        print(f"{name:34}{statistics.median(series) * 1000:7.1f} ms", *(f"{cell:>20}" for cell in ratios))


if __name__ == "__main__":
    main()
