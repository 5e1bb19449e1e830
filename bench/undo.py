#!/usr/bin/python3
"""
How long it takes to undo a run that deleted many files. It exits 1 if the median misses the target.

usage: bench/undo.py [--askfirst PATH] [--rounds N]

Each round deletes a fresh tree in a run, undoes that, and checks every file. For scale, `cp -a` copies the same tree.
The runs have a throw-away home and daemon. Set TMPDIR to measure on another file system.
"""
import statistics
import subprocess
import sys
import time
from pathlib import Path

from common import environment_in, find_askfirst, new_parser, throw_away_home

FILES = 10_000
FILES_PER_FOLDER = 100
FILE_BYTES = 4096
TARGET_SECONDS = 2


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
    if statistics.median(results["undo"]) >= TARGET_SECONDS:
        sys.exit(f"undo missed its target of {TARGET_SECONDS} s")


if __name__ == "__main__":
    main()
