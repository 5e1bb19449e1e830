#!/usr/bin/python3
"""
Real work in sealed projects under no sandbox, bubblewrap, askfirst and landstrip, as times native.

usage: bench/work.py --downloads FOLDER [--keep FOLDER] [--askfirst PATH] [--baseline PATH] [--bare PATH]
                     [--rounds N] [--under COMMAND] [WORK...]

The rows are npm-ci, vite, pytest, cargo, checkout, rg and agent. Each is a whole run under the shipped claude profile,
in a git project with a .env. The last is a turn of Claude Code; the others are a command that follows an agent's edit.
The contenders take turns as in compare.py. Before a row is timed, each contender's result is checked, and askfirst must
show that the run is sealed, made a checkpoint, and had nothing to ask. Nothing is downloaded.
"""
import argparse
import contextlib
import hashlib
import json
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import work_projects
from pairing import (Access, builds, contenders, new_pairing_parser, parse_options, print_heading, print_row,
                     stop_daemons, take_turns)
from work_projects import LOGIN, SECRET, Place, make_home, prepare_project
from work_rows import Row, all_rows, as_command

# What the other sandboxes are given of home, which is about what the claude profile and the package caches give.
WRITABLE = ["tmp", ".npm", ".cargo", ".cache", ".claude", ".claude.json", ".local/state/claude"]
READABLE = [".gitconfig", ".bashrc", ".profile", ".npmrc", ".local/bin", ".local/share/claude"]


@dataclass
class Trial:
    """A row in its prepared project."""

    row: Row
    place: Place
    project: Path

    def run(self, argv: list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(argv, cwd=self.project, env=self.place.environment() | self.row.variables, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True)

    def output_of(self, argv: list[str]) -> str:
        result = self.run(argv)
        if result.returncode != 0:
            sys.exit(f"{shlex.join(argv)} exited {result.returncode}:\n{result.stdout}{result.stderr}")
        return result.stdout

    def reset(self) -> None:
        self.place.shell(self.project, self.row.reset)

    def time(self, prefix: list[str]) -> float:
        times = []
        for _ in range(self.row.repeats):
            self.reset()
            start = time.perf_counter()
            self.output_of(prefix + self.row.argv)
            times.append(time.perf_counter() - start)
        return statistics.median(times)


def check_result(trial: Trial, contender: str, prefix: list[str]) -> None:
    trial.reset()
    output = trial.output_of(prefix + trial.row.argv)
    if not trial.row.is_right(output):
        sys.exit(f"{trial.row.name} has a wrong result under {contender}. It printed:\n{output}")


def check_checkpoint(trial: Trial, askfirst: list[str]) -> None:
    """Looks at the latest run, whose first checkpoint is only its start."""
    start = json.loads(trial.output_of([*askfirst, "log", "--event", "start", "--last", "1", "--json"]))
    checkpoints = trial.output_of([*askfirst, "checkpoints", "--json", start["run"]]).splitlines()
    if len(checkpoints) < 2:
        sys.exit(f"{trial.row.name} got no checkpoint before a command")


def check_confinement(trial: Trial, prefix: list[str]) -> None:
    """Unless the run is sealed, cat can read .env. Unless cat is a command, it can read the agent's login."""
    for file, fault in (".env", "is not sealed"), (f"~/{LOGIN}", "does not run as an agent's command"):
        probe = as_command(f"cat .gitignore {file}")
        if SECRET not in trial.output_of(probe):
            sys.exit(f"{file} has lost its secret")

        confined = trial.run(prefix + probe)
        if "notes.txt" not in confined.stdout:
            sys.exit(f"a confined cat cannot read the project:\n{confined.stderr}")
        if SECRET in confined.stdout:
            sys.exit(f"{trial.row.name} {fault}: cat has read {file}")


def prove(trial: Trial, prefixes: dict[str, list[str]], askfirsts: dict[str, list[str]]) -> None:
    """Exits unless the row measures what it says. This also warms the caches."""
    for name, prefix in prefixes.items():
        check_result(trial, name, prefix)
        if name in askfirsts:
            check_checkpoint(trial, askfirsts[name])
            check_confinement(trial, prefix)


def run_under(trial: Trial, tool: str, prefix: list[str]) -> None:
    trial.reset()
    argv = [*shlex.split(tool), *prefix, *trial.row.argv]
    print(f"In {trial.project}: {shlex.join(argv)}", flush=True)
    result = trial.run(argv)
    print(result.stdout + result.stderr, end="")
    if result.returncode != 0:
        sys.exit(f"it exited {result.returncode}")


def measure(options: argparse.Namespace, place: Place, row: Row) -> None:
    trial = Trial(row, place, prepare_project(place, row.project))
    # With --strict, any run fails that was denied something that it would have asked for, or that a rule forbids.
    access = Access(flags=["--agent", "claude", "--strict", *row.flags],
                    writable=[trial.project, *(place.home / name for name in WRITABLE)],
                    readable=[place.home / name for name in READABLE], is_sealed=True)
    prefixes = contenders(options, place.home, access)
    askfirsts = builds(options, place.home)

    if options.under is not None:
        prove(trial, {"askfirst": prefixes["askfirst"]}, askfirsts)
        run_under(trial, options.under, prefixes["askfirst"])
    else:
        prove(trial, prefixes, askfirsts)
        print_row(row.name, take_turns(prefixes, options.rounds, trial.time))


@contextlib.contextmanager
def prepared_place(folder: Path, downloads: Path) -> Iterator[Place]:
    """A home in the folder. One that is there already is used again, if it was made from the same sources."""
    place = Place(folder / "bench-home", downloads)
    sources = [Path(work_projects.__file__), downloads / "web/package-lock.json", downloads / "tools/package-lock.json"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    finished = place.home / f"finished/{digest}"

    stop_daemons(place.home)
    if not finished.exists():
        shutil.rmtree(place.home, ignore_errors=True)
        make_home(place)
        work_projects.put(finished, "")

    # Every invocation starts with no log, undo data or conversations.
    for name in ".local/state/askfirst", "baseline", ".claude/projects":
        shutil.rmtree(place.home / name, ignore_errors=True)

    try:
        yield place
    finally:
        stop_daemons(place.home)


def main() -> None:
    parser = new_pairing_parser(__doc__, rounds=6)
    parser.add_argument("--downloads", type=Path, required=True, metavar="FOLDER", help="what bench/download.sh filled")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the projects here, for the next invocation")
    parser.add_argument("--under", metavar="COMMAND",
                        help="time nothing, and run each row once in askfirst under this, such as 'strace -fc'")
    options = parse_options(parser, ["cargo", "git", "npm", "rg"])

    downloads = options.downloads.resolve()
    options.landstrip = downloads / "landstrip"
    if not (downloads / "web/package-lock.json").exists():
        parser.error(f"{downloads} is not filled; run: bench/download.sh {downloads}")

    with contextlib.ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="askfirst-bench-")))
        place = stack.enter_context(prepared_place(folder.resolve(), downloads))
        rows = {row.name: row for row in stack.enter_context(all_rows(place))}
        for name in options.work:
            if name not in rows:
                parser.error(f"there is no row {name}; choose from {', '.join(rows)}")

        if options.under is None:
            print(f"Median (quartiles) of {options.rounds} rounds in sealed projects, in times native")
            print_heading(options, place.home)
        for name in options.work or rows:
            measure(options, place, rows[name])


if __name__ == "__main__":
    main()
