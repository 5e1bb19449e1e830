#!/usr/bin/python3
"""
What it costs an agent to start a command, and that command to start a program. It exits 1 if a target is missed.

usage: bench/commands.py [--askfirst PATH] [--rounds N]

Each figure is the time from posix_spawn to the end of `bash -c true`. The contenders take turns within each round.
"""
import statistics
import subprocess
import sys
from pathlib import Path

from common import environment_in, find_askfirst, new_parser, throw_away_home

STARTS = 300
COMMAND_TARGET = 2.0
NESTED_TARGET = 1.05  # no more than the noise

TIMER = f"""
import os, statistics, time
times = []
for _ in range({STARTS}):
    start = time.perf_counter()
    os.waitpid(os.posix_spawn("/bin/bash", ["bash", "-c", "true"], os.environ), 0)
    times.append(time.perf_counter() - start)
print(statistics.median(times) * 1000)
"""

NATIVE, CONFINED, COMMAND, NESTED = "unconfined", "a run of one subject", "as a new command", "inside a command"


def contenders(askfirst: str) -> dict[str, list[str]]:
    timer = ["/usr/bin/python3", "-S", "-c", TIMER]
    run = [askfirst, "run", "--no-ask", "--agent"]
    return {NATIVE: timer,
            CONFINED: [*run, "plain", "--", *timer],
            COMMAND: [*run, "agent", "--", *timer],
            NESTED: [*run, "agent", "--", "sh", "-c", '"$@"; exit', "sh", *timer]}


def time_starts(argv: list[str], home: Path) -> float:
    result = subprocess.run(argv, cwd=home / "project", env=environment_in(home), text=True, capture_output=True,
                            stdin=subprocess.DEVNULL)
    if result.returncode != 0:
        sys.exit(f"a contender failed:\n{result.stdout}{result.stderr}")
    return float(result.stdout)


def measure(askfirst: str, rounds: int) -> dict[str, list[float]]:
    commands = contenders(askfirst)
    results: dict[str, list[float]] = {name: [] for name in commands}
    with throw_away_home() as home:
        (home / "project").mkdir()
        (home / ".config/askfirst").mkdir(parents=True)
        (home / ".config/askfirst/agent.ini").write_text(
            "[profile]\ncommands = true\n[private]\nwrite = ~/login.json\nenv = AGENT_KEY\n")
        for _ in range(rounds):
            for name, argv in commands.items():
                results[name].append(time_starts(argv, home))
    return results


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=15, metavar="N", help="default: 15")
    options = parser.parse_args()
    askfirst = find_askfirst(parser, options.askfirst)
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    results = measure(askfirst, options.rounds)
    ratios = {name: statistics.median(one / other for one, other in zip(times, results[CONFINED]))
              for name, times in results.items()}

    print(f"Milliseconds for bash -c true, over {options.rounds} rounds of {STARTS} starts")
    print(f"{'':22}{'median':>8}{'least':>8}{'most':>8}{'ratio':>8}")
    for name, times in results.items():
        print(f"{name:22}{statistics.median(times):8.2f}{min(times):8.2f}{max(times):8.2f}{ratios[name]:8.2f}")

    for name, target in (COMMAND, COMMAND_TARGET), (NESTED, NESTED_TARGET):
        if ratios[name] > target:
            sys.exit(f"a start {name} missed its target of {target} times that in {CONFINED}")


if __name__ == "__main__":
    main()
