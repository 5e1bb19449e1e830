#!/usr/bin/python3
"""
What undo and checkpoints cost. It exits 1 if a target is missed.

usage: bench/undo.py [--askfirst PATH] [--rounds N]

Each round deletes a fresh tree in a run, undoes that, and checks every file. For scale, `cp -a` copies the same tree.
Checkpoints are timed in two live agents, in a small and a large project, which take turns. The runs have a throw-away
home and daemon. Set TMPDIR to measure on another file system.
"""
import contextlib
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from common import environment_in, find_askfirst, new_parser, throw_away_home

FILES = 10_000
FILES_PER_FOLDER = 100
FILE_BYTES = 4096
TARGET_SECONDS = 2

SMALL_PROJECT, LARGE_PROJECT = 200, 200_000
CHECKPOINTS = 1000
CHECKPOINT_RATIO_TARGET = 1.5
GROWTH_TARGET_MB = 10
PASSING_NAMES = 500_000
RENAMED_FILES = 20_000

# An agent that runs each line that it reads, and prints how many seconds that took.
AGENT = """
import os, sys, time
def command():
    os.waitpid(os.posix_spawn("/bin/true", ["true"], os.environ), 0)
def change():
    with open("0/0", "a") as file:
        file.write("x")
def pass_names(count):
    for number in range(count):
        open(f"passing{number}", "w").close()
        os.unlink(f"passing{number}")
for line in sys.stdin:
    start = time.perf_counter()
    exec(line)
    print(time.perf_counter() - start, flush=True)
"""


def contents() -> dict[str, bytes]:
    return {f"{number // FILES_PER_FOLDER}/{number}": str(number).encode().ljust(FILE_BYTES) for number in range(FILES)}


def plant(top: Path) -> None:
    for name, content in contents().items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content)


def is_whole(top: Path) -> bool:
    return {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*") if path.is_file()} == contents()


def time_command(argv: list[str], home: Path, project: Path) -> float:
    start = time.perf_counter()
    result = subprocess.run(argv, cwd=project, env=environment_in(home), text=True, capture_output=True)
    if result.returncode != 0:
        sys.exit(f"'{' '.join(argv)}' failed:\n{result.stdout}{result.stderr}")
    return time.perf_counter() - start


def measure(askfirst: str, rounds: int) -> dict[str, list[float]]:
    commands = {"cp -a, native": ["cp", "-a", "tree", "copy"],
                "rm -r, confined": [askfirst, "run", "--agent", "bench", "--no-ask", "--", "rm", "-r", "tree"],
                "undo": [askfirst, "undo"]}
    results: dict[str, list[float]] = {name: [] for name in commands}
    with throw_away_home() as home:
        for number in range(rounds):
            project = home / f"project-{number}"
            plant(project / "tree")
            for name, argv in commands.items():
                results[name].append(time_command(argv, home, project))
            if not is_whole(project / "tree"):
                sys.exit("undo did not bring the tree back")
    return results


def plant_empty(top: Path, count: int) -> Path:
    for number in range(count):
        folder = top / str(number // FILES_PER_FOLDER)
        if number % FILES_PER_FOLDER == 0:
            folder.mkdir(parents=True)
        (folder / str(number)).touch()
    return top


@contextlib.contextmanager
def live_agent(askfirst: str, home: Path, project: Path) -> Iterator[tuple[Callable[[str], float], int]]:
    """Gives a function that times a line of Python in the agent, and the broker's process ID."""
    (home / ".config/askfirst").mkdir(parents=True, exist_ok=True)
    (home / ".config/askfirst/agent.ini").write_text("[profile]\ncommands = true\n")
    argv = [askfirst, "run", "--agent", "agent", "--no-ask", "--", "/usr/bin/python3", "-S", "-c", AGENT]
    with subprocess.Popen(argv, cwd=project, env=environment_in(home), text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as run:
        def time_line(line: str) -> float:
            assert run.stdin and run.stdout
            print(line, file=run.stdin, flush=True)
            return float(run.stdout.readline())

        yield time_line, run.pid


def resident_mb(pid: int, field: str = "VmRSS") -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


def count_checkpoints(askfirst: str, home: Path, project: Path) -> int:
    return len(subprocess.check_output([askfirst, "checkpoints", "--json"], cwd=project,
                                       env=environment_in(home)).splitlines())


def report_checkpoints(askfirst: str, home: Path) -> list[str]:
    """Returns the targets that were missed."""
    projects = [plant_empty(home / f"files-{count}", count) for count in (SMALL_PROJECT, LARGE_PROJECT)]
    with live_agent(askfirst, home, projects[0]) as (small, _), \
            live_agent(askfirst, home, projects[1]) as (large, broker):
        for agent in small, large:
            agent("change(); command()")
        resident = resident_mb(broker)

        times: list[list[float]] = [[], [], []]
        for _ in range(CHECKPOINTS):
            for agent, series in zip((small, large), times):
                agent("change()")
                series.append(agent("command()"))
            times[2].append(small("command()"))
        growth = resident_mb(broker) - resident

    if any(count_checkpoints(askfirst, home, project) < CHECKPOINTS for project in projects):
        sys.exit("a command that followed a change got no checkpoint")

    in_small, in_large, without = (statistics.median(series) * 1000 for series in times)
    print(f"A command with a checkpoint, median of {CHECKPOINTS:,}: {in_small:.2f} ms among {SMALL_PROJECT} files, "
          f"{in_large:.2f} ms among {LARGE_PROJECT:,}; ratio {in_large / in_small:.2f}. Without one: {without:.2f} ms")
    print(f"Those checkpoints grew the broker by {growth:.2f} MB")

    targets = {f"a ratio of {CHECKPOINT_RATIO_TARGET}": in_large / in_small <= CHECKPOINT_RATIO_TARGET,
               f"a growth of {GROWTH_TARGET_MB} MB": growth < GROWTH_TARGET_MB}
    return [target for target, is_met in targets.items() if not is_met]


def report_passing_names(askfirst: str, home: Path) -> None:
    project = plant_empty(home / "passing", 1)
    journals = set(home.glob(".local/state/askfirst/undo/*/journal"))
    with live_agent(askfirst, home, project) as (agent, broker):
        agent(f"pass_names({PASSING_NAMES})")
        peak = resident_mb(broker, "VmHWM")

    [journal] = set(home.glob(".local/state/askfirst/undo/*/journal")) - journals
    print(f"{PASSING_NAMES:,} names made and deleted: the broker's peak is {peak:.1f} MB, "
          f"and the journal has {journal.stat().st_size / 1e6:.2f} MB")


def report_rename(askfirst: str, home: Path) -> None:
    project = plant_empty(home / "renaming/folder", RENAMED_FILES).parent
    run = [askfirst, "run", "--agent", "bench", "--no-ask", "--"]
    commands = [[*run, "true"], [*run, "mv", "folder", "moved"], [askfirst, "undo"]]
    rounds = [[time_command(argv, home, project) for argv in commands] for _ in range(9)]

    nothing, rename, undo = (statistics.median(series) * 1000 for series in zip(*rounds))
    print(f"A run that renames a folder of {RENAMED_FILES:,} files takes {rename:.1f} ms, one that does nothing "
          f"{nothing:.1f} ms, and the undo {undo:.1f} ms")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="default: 5")
    options = parser.parse_args()
    askfirst = find_askfirst(parser, options.askfirst)
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    results = measure(askfirst, options.rounds)
    print(f"Seconds for {FILES:,} files of {FILE_BYTES >> 10} KiB, over {options.rounds} rounds")
    print(f"{'':18}{'median':>8}{'least':>8}{'most':>8}")
    for name, times in results.items():
        print(f"{name:18}{statistics.median(times):8.2f}{min(times):8.2f}{max(times):8.2f}")

    with throw_away_home() as home:
        missed = report_checkpoints(askfirst, home)
        report_rename(askfirst, home)
        report_passing_names(askfirst, home)

    if statistics.median(results["undo"]) >= TARGET_SECONDS:
        missed.append(f"an undo in {TARGET_SECONDS} s")
    if missed:
        sys.exit("missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
